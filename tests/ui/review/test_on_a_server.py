from contextlib import closing

from PySide6.QtTest import QTest

from auditor import Project
from auditor.ui import tasks
from tests import postgres
from tests.relay import Relay
from tests.samples import sample_table


def test_a_plain_reviewers_key_press_takes_one_round_trip(open_window, empty_database, monkeypatch):
    ben, bens = postgres.new_account(empty_database, "ben")
    with Project.open(empty_database, create=True) as project:
        project.import_table(sample_table()[0])
        project.configure(blind_share=0)
        project.admit(ben)
    with closing(Relay(bens)) as relay:
        window = open_window(Project.open(relay.url), ben)
        screen = window.workspace.screens["Review"]
        for _ in range(3):
            tasks.settle()
            before, relay.trips = screen.item, []
            with monkeypatch.context() as patch:  # What goes on in the background isn't waited for.
                patch.setattr(tasks.Refresher, "request", lambda *_: None)
                QTest.keyClick(screen, "1")
            assert len(relay.trips) == 1 and screen.item not in (None, before)
        window.close()
