from importlib.metadata import EntryPoint, EntryPoints

import catalogue
import pytest
import spacy

from spacy_clusterlink.cli.pipelines import blank_pipeline


def install(monkeypatch, module):
    point = EntryPoint("plugin", f"{module}:factory", "spacy_factories")
    monkeypatch.setattr(catalogue, "AVAILABLE_ENTRY_POINTS", EntryPoints([point]))


def test_a_blank_pipeline_leaves_spacy_transformers_for_a_later_one_to_import(monkeypatch):
    install(monkeypatch, "spacy_transformers.absent")
    blank_pipeline().add_pipe("cluster_linker")
    with pytest.raises(ModuleNotFoundError, match="spacy_transformers"):
        spacy.blank("en")


def test_it_imports_other_plugins(monkeypatch):
    install(monkeypatch, "a_users_plugin")
    with pytest.raises(ModuleNotFoundError, match="a_users_plugin"):
        blank_pipeline()
