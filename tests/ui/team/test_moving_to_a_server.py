from PySide6.QtWidgets import QLineEdit

from auditor.ui import tasks
from tests import postgres
from tests.samples import sample_table
from tests.ui.driving import click, dialog, words


def test_a_lead_moves_to_a_server_admits_and_purges(open_window, project, empty_database):
    project.import_table(sample_table(pairs=2)[0])
    window = open_window(project, "Ana Lopez", "Team")
    click(window, "Copy to PostgreSQL")
    form = dialog()
    form.address.setText(empty_database + "_mistyped")
    click(form, "Copy")
    assert dialog() is form and "Check the address" in words(form)
    form.address.setText(empty_database)
    click(form, "Copy")
    click(dialog(), "Close")
    info = window.project.info
    assert not info.path and list(info.names("reviewer").values()) == [info.fixed_reviewer]

    ben, address = postgres.new_account(empty_database, "ben")
    window.enter(info.fixed_reviewer)
    window.workspace.go("Team")
    tasks.settle()
    click(window, "Admit")
    dialog().findChild(QLineEdit).setText(ben)
    click(dialog(), "Admit")
    assert address.replace(":p@", "@") in words(dialog())
    click(dialog(), "Close")

    window.project.withdraw(1)
    window.workspace.go("Disputes")
    window.run("show_contents")
    click(dialog(), "Purge what")
    click(dialog(), "Purge")
    assert "but not from the server's backups" in words(dialog())
