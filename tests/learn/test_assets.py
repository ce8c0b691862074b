import gzip
import io
import zipfile

import pytest
from helpers import ROOT
from servers import mirror
from weasel.cli.assets import project_assets

from spacy_clusterlink import ClusterlinkError, KnowledgeBase
from spacy_clusterlink.cli import project
from spacy_clusterlink.learn.datasets import kb_of, splits_of


def abstract(pmid):
    return f"{pmid}|t|Flu\n{pmid}|a|Bad.\n{pmid}\t0\t3\tFlu\tDisease\tD1\n\n".encode()


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def ctd(subject, id_):
    return gzip.compress(f"# {subject}Name\t{subject}ID\n#\nsome {subject}\tMESH:{id_}\n".encode())


CDR = "CDR_Data/CDR.Corpus.v010516/CDR_{}Set.PubTator.txt"
PUBLISHED = {
    "CDR_Data.zip": zipped({CDR.format(s): abstract(n) for n, s in enumerate(("Training", "Development", "Test"))}),
    **{
        f"NCBI{s}set_corpus.zip": zipped({f"NCBI{s}set_corpus.txt": abstract(n)})
        for n, s in enumerate(("train", "develop", "test"))
    },
    "corpus_pubtator.txt.gz": gzip.compress(b"".join(map(abstract, range(3)))),
    **{f"corpus_pubtator_pmids_{s}.txt": f"{n}\n".encode() for n, s in enumerate(("trng", "dev", "test"))},
    "CTD_diseases.tsv.gz": ctd("Disease", "D1"),
    "CTD_chemicals.tsv.gz": ctd("Chemical", "D2"),
}


def pmids(data, dataset):
    return [record["id"] for split in splits_of(data, dataset).values() for record in split]


def test_spacy_project_assets_lays_the_corpora_out_for_training(tmp_path, monkeypatch):
    with mirror(monkeypatch, PUBLISHED) as server:
        local = (ROOT / "project.yml").read_text().replace('"https://', f'"{server.url}/')
        assert local.count(server.url) == local.count(" url:")
        (tmp_path / "project.yml").write_text(local)
        project_assets(tmp_path, overrides={"vars.data": "corpora"})
    assert sorted(server.asked) == sorted(PUBLISHED)
    data = tmp_path / "corpora"
    for dataset in ("bc5cdr", "ncbi-disease", "medmentions"):
        assert pmids(data, dataset) == ["0", "1", "2"]
    project.index(data, "bc5cdr", tmp_path / "index")
    assert [entity.types for entity in KnowledgeBase.open(tmp_path / "index").values()] == [("Disease",), ("Chemical",)]

    (data / "bc5cdr" / "CDR_Data.zip").write_text("<html>")
    with pytest.raises(ClusterlinkError, match=r"CDR_Data\.zip: the archive is missing, damaged"):
        splits_of(data, "bc5cdr")


def test_the_download_command_fetches_one_corpus_and_checks_it(tmp_path, monkeypatch):
    with pytest.raises(ClusterlinkError, match="spacy project assets"):
        kb_of(tmp_path, "ncbi-disease", "")
    monkeypatch.setattr("spacy_clusterlink.io.downloads._PAUSES", (0,))
    whole = PUBLISHED["NCBItestset_corpus.zip"]
    with mirror(monkeypatch, PUBLISHED | {"NCBItestset_corpus.zip": [whole[:-30], whole]}) as server:
        project.fetch(tmp_path, "ncbi-disease", ROOT / "project.yml")
        with pytest.raises(ClusterlinkError, match="no asset belongs to 'sample'"):
            project.fetch(tmp_path, "sample", ROOT / "project.yml")
    assert len(server.asked) == 5 and pmids(tmp_path, "ncbi-disease") == ["0", "1", "2"]
    assert kb_of(tmp_path, "ncbi-disease", "") == [tmp_path / "kb" / "CTD_diseases.tsv.gz"]
