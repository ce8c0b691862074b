"""The package as its users install it: outside the checkout, with only what it declares. Nothing is downloaded."""

import ast
import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from helpers import KB, ROOT, pipeline, records
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from spacy.cli.package import package

from spacy_clusterlink import __version__

pytestmark = pytest.mark.slow

PACKAGE = "spacy_clusterlink"
UNOPTIMISED = {"CFLAGS": "-O0"}  # which compiles in a third of the time
# Libraries whose versions a declared one chooses.
COMES_WITH = {
    "fastapi": {"pydantic", "starlette"},
    "requests": {"urllib3"},
    "spacy": {"catalogue", "srsly", "thinc"},
    "transformers": {"tokenizers"},
}
OF_EXTRAS = re.compile(r"\bneural\b|\bray_|\bdense_cells\b|/server/(?!address)")

SCRIPT = """
import importlib.util, json, runpy, sys, spacy

nlp = spacy.load("en_terms")
docs = nlp.pipe(["Corneal dystrophy. The dystrophy spread with zzyzx.", "We gave zzyzx and aspirin."])
spacy.registry.architectures.get_all()
print(json.dumps({
    "ents": [(ent.kb_id_, ent._.cluster) for doc in docs for ent in doc.ents],
    "file": sys.modules["spacy_clusterlink"].__file__,
    "extras": [name for name in ("torch", "faiss", "scispacy") if importlib.util.find_spec(name)],
}), flush=True)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(source, target):
    options = ["--isolated", "--no-index", "--no-deps", "--no-build-isolation", "--no-compile", "--no-cache-dir"]
    options += ["--disable-pip-version-check", "--target", target]
    run(sys.executable, "-m", "pip", "install", *options, source, env=os.environ | UNOPTIMISED)
    return target


def distribution(site, name="spacy-clusterlink"):
    (installed,) = metadata.distributions(name=name, path=[str(site)])
    return installed


def requirements(of, extras=()):
    listed = map(Requirement, of.requires or ())
    return [r for r in listed if not r.marker or any(r.marker.evaluate({"extra": e}) for e in ("", *extras))]


def contents(folder):
    """A compiled kernel counts by its name alone, and Cython's headers are only for building."""
    files = (file for file in (folder / PACKAGE).rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {
        str(file.relative_to(folder)): b"" if file.name.endswith(tuple(EXTENSION_SUFFIXES)) else file.read_bytes()
        for file in files
        if not file.name.startswith(".") and file.suffix != ".pxd"
    }


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy, since building leaves files behind and an old egg-info would hide a missing one."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copytree(ROOT / PACKAGE, folder / PACKAGE, ignore=shutil.ignore_patterns("__pycache__", "*.so", "*.pyd"))
    for file in filter(Path.is_file, ROOT.iterdir()):
        if file.name != ".git":
            shutil.copy(file, folder)
    return folder


@pytest.fixture(scope="module")
def site(source, tmp_path_factory):
    """Where the wheel is installed. `build` makes it from the sdist."""
    pytest.importorskip("build", reason="needs the dev extra")
    folder = tmp_path_factory.mktemp("wheel")
    copy = shutil.copytree(source, folder / "source")
    run(sys.executable, "-m", "build", "--no-isolation", copy, "-o", folder, env=os.environ | UNOPTIMISED)
    return install(*folder.glob("*.whl"), folder / "site")


@pytest.fixture
def dependencies(site, tmp_path):
    """A folder with links to what a base install brings, and nothing else."""
    (folder := tmp_path / "dependencies").mkdir()
    waiting, seen = requirements(distribution(site)), set()
    while waiting:
        requirement = waiting.pop()
        if (key := (canonicalize_name(requirement.name), frozenset(requirement.extras))) in seen:
            continue
        seen.add(key)
        installed = metadata.distribution(requirement.name)
        waiting += requirements(installed, requirement.extras)
        for top in {file.parts[0] for file in installed.files} - {"..", "__pycache__"}:
            if not (folder / top).is_symlink():
                (folder / top).symlink_to(installed.locate_file(top))
    return folder


def test_the_wheel_holds_every_file_and_nothing_else(site):
    assert contents(site) == contents(ROOT)
    assert {path.name for path in site.iterdir()} == {"bin", PACKAGE, f"{PACKAGE}-{__version__}.dist-info"}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs_the_same_and_links(source, site, dependencies, tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GIT_")]:  # a hook's would point at the checkout
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    repository = shutil.copytree(source, tmp_path / "repository")
    for step in (["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "All"]):
        run("git", *step, cwd=repository)
    cloned = install(f"git+{repository.as_uri()}", tmp_path / "site")
    assert contents(cloned) == contents(site)
    for file in ("METADATA", "entry_points.txt"):
        assert distribution(cloned).read_text(file) == distribution(site).read_text(file)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (cloned, dependencies)))}
    command = [sys.executable, "-S", cloned / "bin" / "clusterlink", "link", "-", "--kb", KB]
    (linked,) = records(run(*command, input="Take aspirin.", cwd=tmp_path, env=environment))
    assert [span["kb_id"] for span in linked["spans"]] == ["X:09"]


def test_a_checkout_whose_kernels_are_not_built_says_so(source, dependencies):
    environment = os.environ | {"PYTHONPATH": str(dependencies), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-S", "-c", f"import {PACKAGE}.kernels"]
    failed = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=source, env=environment)
    assert "are not built. Install it with pip" in failed.stderr


def test_a_base_install_runs_a_packaged_pipeline_and_the_command(site, dependencies, tmp_path):
    kb = shutil.copy(KB, tmp_path)
    users = [(name, {"kb": kb}) for name in ("mention_finder", "cluster_linker")]
    nlp = pipeline("entity_ruler", *users, "streaming_coref")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": "zzyzx"}])
    nlp.to_disk(tmp_path / "saved")
    Path(kb).unlink()
    package(tmp_path / "saved", tmp_path, name="terms", version="1.0.0", create_sdist=False)
    model = install(tmp_path / "en_terms-1.0.0", tmp_path / "model")
    (needed,) = (r for r in requirements(distribution(model, "en_terms")) if r.name != "spacy")
    assert canonicalize_name(needed.name) == "spacy-clusterlink" and __version__ in needed.specifier

    (empty := tmp_path / "empty").mkdir()
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (site, model, dependencies)))}
    command = [site / "bin" / "clusterlink", "link", "-", "--kb", KB, "--discover"]
    # -S leaves out site-packages, and with it the checkout's editable install.
    output = run(sys.executable, "-S", "-c", SCRIPT, *command, input="Take aspirin.", cwd=empty, env=environment)
    in_python, by_command = records(output)
    assert Path(in_python["file"]).is_relative_to(site) and in_python["extras"] == []
    ids, clusters = zip(*in_python["ents"], strict=True)
    assert ids == ("X:17", "X:17", "NIL", "NIL", "X:09") and clusters[2] == clusters[3]
    assert [(span["kb_id"], span["cluster"]) for span in by_command["spans"]] == [("X:09", "X:09")]


def imports(node, deferred=False):
    """Each top-level module that is imported, and whether that waits for a call or for a type checker."""
    if isinstance(node, ast.Import):
        yield from ((alias.name.partition(".")[0], deferred) for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and not node.level:
        yield node.module.partition(".")[0], deferred
    deferred |= isinstance(node, ast.FunctionDef) or (
        isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test)
    )
    for child in ast.iter_child_nodes(node):
        yield from imports(child, deferred)


def test_every_import_is_declared(site):
    """An extra's libraries are imported only where they are used, or in the few modules that themselves are."""
    ours, providers = distribution(site), metadata.packages_distributions()

    def declared(extras):
        names = {canonicalize_name(requirement.name) for requirement in requirements(ours, extras)}
        return names.union(*(COMES_WITH.get(name, ()) for name in names))

    base, optional = declared(()), declared(set(ours.metadata.get_all("Provides-Extra")) - {"benchmarks", "dev"})
    undeclared = {
        (name, module)
        for name, code in contents(site).items()
        if name.endswith(".py")
        for module, deferred in imports(ast.parse(code))
        if module not in sys.stdlib_module_names
        and module != "cython"  # compiled away
        and (optional if deferred or OF_EXTRAS.search(name) else base).isdisjoint(
            map(canonicalize_name, providers.get(module, [module]))
        )
    }
    assert undeclared == set()


def test_every_public_factory_is_an_entry_point(site):
    code = b"".join(contents(site).values()).decode()
    public = set(re.findall(r'@Language\.factory\(\s*"(?!clusterlink_)(\w+)"', code))
    points = distribution(site).entry_points
    assert points.select(group="spacy_factories").names == public
    assert all(callable(point.load()) for point in points)
