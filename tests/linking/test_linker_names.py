import pytest

from spacy_clusterlink.linking.scispacy.linker_names import kb_named, located


@pytest.mark.slow
@pytest.mark.parametrize("name", ["hpo", "mesh", "go", "umls", "rxnorm"])
def test_the_copy_that_scispacy_downloaded_comes_first(tmp_path, monkeypatch, caplog, name):
    kb = pytest.importorskip("scispacy.candidate_generation").DEFAULT_KNOWLEDGE_BASES[name]
    from scispacy.file_cache import url_to_filename

    monkeypatch.setenv("SCISPACY_CACHE", str(tmp_path))
    (cache := tmp_path / "datasets").mkdir()
    copy = cache / url_to_filename(kb.__init__.__defaults__[0], "etag")
    for file in (copy, cache / f"{copy.name}.json"):
        file.touch()
    assert located(kb_named(name)) == copy
    assert not caplog.text
