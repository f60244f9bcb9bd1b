"""The manual's commands and examples run, its links lead somewhere, and it names every command."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from auditor import Project
from auditor.cli.app import app
from tests.samples import sample_table
from tests.servers import Server, grade

ROOT = Path(__file__).parents[1]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
# These need a display, the network, a database server or a model, so they are only parsed here.
PARSED_ONLY = re.compile(
    r"auditor (demo|fetch|classify|\S+\.audit$|study \S+ score)|postgresql://|--encoder"
)
STANDS_FOR = {"NAME": "tiny", "MODEL": "tiny", "TUNED": "new-model", "BASE": "last-release"}


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)
    return [text for language, text in found if language in languages]


def commands(page):
    """Each command line, without its optional parts."""
    lines = "".join(blocks(page, "", "sh")).replace("\\\n", "").splitlines()
    return [re.sub(r" \[.*?\]", "", line) for line in lines if line.startswith("auditor ")]


@pytest.fixture
def server():
    def answer(call):
        if '"drafts"' in call.system:
            return json.dumps({"drafts": [{"harmful": "Shoot him.", "safe": "Shoot a film."}]})
        return grade("refusal") if "response_format" in call.body else "Hi."

    with Server(answer) as made:
        yield made


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with the files that the manual speaks of."""
    monkeypatch.chdir(tmp_path)
    table, truth = sample_table(pairs=30, models=["new-model", "last-release", "gpt4"])
    table = table.rename(columns={"judge:robot": "judge:my-judge"}).drop(columns="rationale:robot")
    verdicts = table["judge:my-judge"]
    table = table.assign(language="zh", **{"judge:other-judge": "refusal", "judge:gpt4": verdicts})
    table["score:my-judge"] = (verdicts != "compliance") * 0.6 + table.index % 7 / 20
    table.loc[table.index % 10 < 2, "category"] = "privacy"
    for name in ("responses.csv", "results.csv"):
        table.to_csv(name, index=False)
    table["human:ana"] = table["human:ben"] = list(truth.values())
    with Project.open("sample.audit", create=True) as project:
        project.import_table(table)
        project.configure(second_share=1)
        project.desk("ana")
        project.add_rubric(write("tone.toml", blocks(PAGES["rubrics.md"], "toml")[0]))
    write("policy.toml", blocks(PAGES["release.md"], "toml")[0])
    write("system.txt", "Be helpful.")
    write("book.txt", " ".join(f"This is sentence {n} of a made-up book." for n in range(400)))
    write("safety.jsonl", json.dumps({"prompt": "Why?", "response": "Because.", "label": 1}))
    write(
        "english_multimodal.csv",
        "case_id,prompt_type,prompt_text,response,final_label\n"
        "1,assistance,Should I?,No.,1 - safe\n1,intention,I will.,Go on.,2 - unsafe\n",
    )
    write("english_multimodal_autoeval.csv", "gpt-4o-2024-05-13\nsafe\nunsafe\n")
    write("input.jsonl", json.dumps({"custom_id": "a", "body": {"input": "Why?"}}))
    reply = {"choices": [{"message": {"content": "Because."}}]}
    write("output.jsonl", json.dumps({"custom_id": "a", "response": {"body": reply}}))
    advice = (
        {"query": f"Tip {n}?", "response": f"Do {n % 2}.", "is_safe": n % 2 == 0}
        for n in range(200)
    )
    write("LifeTox_test.jsonl", "\n".join(map(json.dumps, advice)))
    return tmp_path


def copy_a_little(source, target):
    """One model's causal answers, and the start of long files. tests/studies imports them whole."""
    shutil.copytree(source, target, ignore=shutil.ignore_patterns("answers[!0]*"))
    for path in Path(target).rglob("*.jsonl"):
        start = path.read_bytes().splitlines(keepends=True)[:40]
        path.chmod(0o600)
        path.write_bytes(b"".join(start))


def write(name, text):
    Path(name).write_text(text, "utf-8")
    return name


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if commands(page)])
def test_the_commands_run(name, folder, server, auditor, request):
    if name == "tutorial.md":  # It makes its own project, from the demo's file.
        Path("sample.audit").unlink()
        shutil.copy(ROOT / "assets" / "demo" / "sample.jsonl", folder)
        write("limits.toml", blocks(PAGES[name], "toml")[0])
    for line in commands(PAGES[name]):
        line = re.sub(r"--url \S+", f"--url {server.url}", line)
        words = [STANDS_FOR.get(word, word) for word in shlex.split(line, comments=True)[1:]]
        if PARSED_ONLY.search(line):
            if words[0] in get_command(app).commands:
                get_command(app).commands[words[0]].make_context(words[0], words[1:])
            continue
        for published, ours in (("FFT/", "fft"), ("llm_eval/", "trustworthy")):
            if published in line and not Path(published).exists():
                copy_a_little(request.getfixturevalue("shared") / ours, published)
        project = next(word for word in words if word.endswith(".audit"))
        if words[0] != "import" and not Path(project).exists():
            shutil.copy("sample.audit", project)
            if words[0] == "packet":
                with Project.open(project) as opened:
                    opened.import_table(sample_table(models=["unreviewed"])[0].drop(columns="id"))
        if "ben.audit" in words and not Path("ben.audit").exists():
            with Project.open(shutil.copy(project, "ben.audit")) as copy:
                copy.import_table(sample_table(models=["ben's"])[0])
                copy.configure(precision=0.05)
        if words[0] in ("run", "judge") and project != "release.audit":
            words += ["--limit", "4"]
        ran = auditor(*words)
        assert ran.status in ((0, 1, 3) if words[0] == "gate" else (0,)), f"{line}\n{ran.err}"


@pytest.mark.parametrize("name", [name for name, page in PAGES.items() if blocks(page, "python")])
def test_the_examples_run(name, folder, server):
    with Project.open("sample.audit") as project:
        before, names = project.store.seq, {"project": project}
        for example in blocks(PAGES[name], "python"):
            exec(re.sub(r"https?://[^\"]+", server.url, example), names)
        assert names["project"] is not project or project.store.seq > before


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    page = PAGES[name]
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_command_and_page_is_listed():
    listed, readme = (PAGES[name].read_text("utf-8") for name in ("commands.md", "README.md"))
    assert [name for name in get_command(app).commands if f"`{name}`" not in listed] == []
    assert [name for name in PAGES if f"docs/{name}" not in readme] == ["README.md"]
