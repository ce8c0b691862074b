"""The manual's examples run, its links resolve, and its reference names every option and setting."""

import ast
import gzip
import re
import runpy
import shlex
import shutil
import subprocess
from collections import Counter
from configparser import ConfigParser
from contextlib import redirect_stdout
from io import StringIO
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pytest
import srsly
from helpers import ROOT
from rich.console import Console
from spacy.language import Language
from typer.main import get_command
from typer.testing import CliRunner

import spacy_clusterlink
from spacy_clusterlink.cli import app

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = get_command(app).commands
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
EXAMPLE = re.compile(
    r"(?:<!-- not run: ([^\n]*) -->\n)?^```(sh|python)\n(.*?)^```$(?:\s+```text\n(.*?)^```$)?", re.DOTALL | re.MULTILINE
)
VALUE = r'`?(None|True|False|[\d,.]+|"[\w-]+")`?'
NOT_RUN = {
    ("README.md", "installs"): 1,
    ("report.md", "tests/evaluation/report/test_displacy.py runs it"): 1,
    ("scale.md", "needs a cluster"): 1,
    ("serving.md", "tests/cli/server/test_reloading.py runs it"): 1,
    ("training.md", "trains"): 2,
    ("training.md", "tests/learn/neural/test_pretrained.py runs it"): 1,
}
PAGES_ON_OTHER_PROGRAMS = ["architecture.md", "methods.md", "speed.md", "training.md"]  # benchmarks, and spaCy
# Stand-ins for the files that the examples expect a reader to have.
READERS_FILES = {
    "2024AB/MRCONSO.RRF": "C0000001|ENG|P|L1|PF|S1|Y|A1||||MSH|MH|D1|Gout|0|N||\n"
    "C0000001|ENG|S|L2|PF|S2|Y|A2||||SNOMEDCT_US|SY|1|Podagra|0|N||\n",
    "2024AB/MRSTY.RRF": "C0000001|T047|B2.2.1.2.1|Disease or Syndrome|AT1||\n",
    "desc2025.xml": "<DescriptorRecordSet><DescriptorRecord><DescriptorUI>D1</DescriptorUI>"
    "<DescriptorName><String>Gout</String></DescriptorName></DescriptorRecord></DescriptorRecordSet>",
    "pubmed25n0001.xml.gz": "<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>1</PMID>"
    "<Article><ArticleTitle>Aspirin.</ArticleTitle></Article></MedlineCitation></PubmedArticle></PubmedArticleSet>",
    "papers/one.txt": "Aspirin helps.",
    "brat-corpus/one.txt": "Aspirin helps.",
    "brat-corpus/one.ann": "T1\tChemical 0 7\tAspirin\n",
}


class Example(NamedTuple):
    not_run: str
    language: str
    code: str
    output: str


def read(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return [Example(*parts) for parts in EXAMPLE.findall(read(page))]


def by_page(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def pipelines(script):
    """Each line's commands, as lists of words."""
    for line in script.splitlines():
        words = shlex.split(line, comments=True)
        yield [list(command) for is_bar, command in groupby(words, "|".__eq__) if not is_bar]


def run_command(words, stdin):
    if words[0] != "clusterlink":
        return subprocess.check_output(words, input=stdin)
    result = CliRunner().invoke(app, words[1:], input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"
    if "--output" in words and (output := words[words.index("--output") + 1]) != "-":
        assert Path(output).stat().st_size, shlex.join(words)
    elif "forget" not in words:
        assert result.stdout_bytes, shlex.join(words)
    return result.stdout_bytes


def run_shell(script):
    printed = ""
    for commands in pipelines(script):
        piped = b""
        for words in commands:
            piped = run_command(words, piped)
        printed += piped.decode("utf-8-sig")
    return printed


def run_python(code, names):
    with redirect_stdout(StringIO()) as printed:
        exec(code, names)
    return printed.getvalue()


@pytest.fixture
def _readers_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "assets" / "sample", tmp_path / "assets" / "sample")
    for file in filter(Path.is_file, (ROOT / "assets").iterdir()):  # other folders are downloaded corpora
        shutil.copy(file, tmp_path / "assets")
    for name, text in READERS_FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


@by_page([page for page in PAGES if not all(example.not_run for example in examples(page))])
@pytest.mark.slow
@pytest.mark.usefixtures("_readers_folder")
def test_a_pages_examples_run_in_order_and_print_what_it_shows(page):
    names = {"__name__": "example"}  # a page's Python examples share them
    for example in examples(page):
        if not example.not_run:
            printed = run_shell(example.code) if example.language == "sh" else run_python(example.code, names)
            if example.output or example.language == "python":
                assert printed.splitlines() == example.output.splitlines(), example.code


def test_only_the_listed_examples_are_not_run():
    skipped = [(page.name, example.not_run) for page in PAGES for example in examples(page) if example.not_run]
    assert Counter(skipped) == NOT_RUN
    languages = Counter(language for page in PAGES for language, _ in FENCE.findall(read(page)))
    assert set(languages) <= {"sh", "python", "text", "json", "csv", "diff"}
    assert languages["sh"] + languages["python"] == sum(len(examples(page)) for page in PAGES)


def test_commands_that_are_not_run_name_options_workflows_and_configs_that_exist():
    project = srsly.read_yaml(ROOT / "project.yml")
    runnable = {*project["workflows"], *(command["name"] for command in project["commands"])}
    scripts = "".join(e.code for page in PAGES for e in examples(page) if e.not_run and e.language == "sh")
    for name, arguments in re.findall(r"^clusterlink (\w+) (.*)", scripts, re.MULTILINE):
        COMMANDS[name].make_context(name, shlex.split(arguments, comments=True))
    assert set(re.findall(r"project run (\S+)", scripts)) <= runnable
    assert set(re.findall(r"--vars\.(\w+)", scripts)) <= set(project["vars"])
    assert all((ROOT / config).is_file() for config in re.findall(r"configs/\S+", scripts))


def sections(page):
    """The text under each heading, by the anchor that GitHub gives it."""
    _, *parts = re.split(r"^#+ (.*)\n", FENCE.sub("", read(page)), flags=re.MULTILINE)
    anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in parts[::2]]
    return dict(zip(anchors, parts[1::2], strict=True))


def internal_links(text):
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", text) if "://" not in target]


def linked_sections(page, text):
    """The text under each heading that `text`, on that page, links to."""
    targets = (link.partition("#") for link in internal_links(text))
    return [sections(page.parent / path if path else page)[anchor] for path, _, anchor in targets if anchor]


@by_page([*PAGES, ROOT / "CHANGELOG.md", ROOT / "assets" / "README.md"])
def test_links_resolve(page):
    for link in internal_links(FENCE.sub("", read(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in sections(target), link


def test_the_pages_that_the_source_names_exist():
    files = [*(ROOT / "spacy_clusterlink").rglob("*.py"), *(ROOT / "configs").glob("*.cfg"), ROOT / "project.yml"]
    named = {name for file in files for name in re.findall(r"docs/[\w-]+\.md", read(file))}
    assert not [name for name in named if not (ROOT / name).is_file()]


def test_the_readme_lists_every_page():
    listed = internal_links(sections(ROOT / "README.md")["documentation"])
    assert sorted(listed) == sorted(f"docs/{page.name}" for page in DOCS.glob("*.md"))


def options_of(command):
    own = {name for parameter in command.params for name in parameter.opts if name.startswith("--")}
    return own.union(*map(options_of, getattr(command, "commands", {}).values() if command.name == "stream" else ()))


def options_in(text):
    return set(re.findall(r"`(--[a-z][a-z-]*)[` ]", text))


@pytest.mark.parametrize("name", COMMANDS)
def test_the_reference_names_every_option_of_a_command(name):
    page = DOCS / "commands.md"
    (row,) = re.findall(rf"^\| `{name}` \|.*", sections(page)["commands"], re.MULTILINE)
    assert not options_of(COMMANDS[name]) - options_in("".join(linked_sections(page, row)))


def test_the_manual_names_no_other_option():
    known = set().union(*map(options_of, [get_command(app), *COMMANDS.values()]))
    for page in set(PAGES) - {DOCS / name for name in PAGES_ON_OTHER_PROGRAMS}:
        assert not options_in(read(page)) - known, page.name


def factories():
    setup = ConfigParser()
    setup.read(ROOT / "setup.cfg", encoding="utf-8")
    return re.findall(r"(\w+) =", setup["options.entry_points"]["spacy_factories"])


@pytest.mark.parametrize("factory", factories())
def test_the_reference_names_every_setting_of_a_factory_and_no_wrong_default(factory):
    reference = sections(DOCS / "components.md")
    section = reference[factory]
    section += "".join(sections(DOCS / page)["settings"] for page in re.findall(r"\((\S+)#settings\)", section))
    for setting, default in Language.get_factory_meta(factory).default_config.items():
        assert f"`{setting}`" in (reference["components"] if setting == "spans_key" else section), setting
        for stated in re.findall(rf"`{setting}` [|(] ?{VALUE} ?[|)]", section):
            assert ast.literal_eval(stated.replace(",", "")) == default, setting


def test_the_reference_names_the_python_interface():
    methods = [name for name in vars(spacy_clusterlink.KnowledgeBase) if not name.startswith("_")]
    methods = [name for name in methods if name not in ("index", "whole_index", "searcher", "grow_with")]  # private
    reference = read(DOCS / "python.md")
    assert not [name for name in [*spacy_clusterlink.__all__, *methods] if not re.search(rf"[`.]{name}\b", reference)]


@pytest.mark.usefixtures("hpo")
def test_the_demo_shows_abstracts_news_and_a_stream_and_writes_a_report(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "assets" / "demo.py"), run_name="__main__")
    output = capfd.readouterr().out
    assert '"ASD" stands for "atrial septal defect"' in output
    assert '"ASD" stands for "autism spectrum disorder"' in output and "Paris, Texas" in output
    assert "Bo Verne [3], Verne [3]" in output
    assert re.search(r"NIL:\w+ +relapsing cerebellar ataxia syndrome \[3\] *\n", output)
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert re.search(r'"NIL:\w+","Kestrel valley fever"', report)


def test_the_demo_links_the_places_in_the_news_and_no_ordinary_word():
    show_news = runpy.run_path(str(ROOT / "assets" / "demo.py"))["show_news"]
    show_news(Console(file=(output := StringIO()), width=100, color_system=None))
    rows = re.findall(r"^ (\S.*?)  +(\S+)  .* \d\.\d\d *$", output.getvalue(), re.MULTILINE)
    assert rows == [
        *[("Paris", "paris-tx"), ("Dallas", "dallas"), ("Texas", "texas")],
        *[("London", "london-uk"), ("Reading", "reading"), ("Bath", "bath")],
        *[("Mobile", "mobile"), ("Birmingham", "birmingham-al"), ("Alabama", "alabama")],
        *[("France", "france"), ("Nice", "nice"), ("Paris", "paris-fr")],
    ]
