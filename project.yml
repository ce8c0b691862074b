title: "spacy-clusterlink"
description: "Train an entity linker, or an encoder for the stream. See docs/training.md."

vars:
  # The corpus is the folder `dataset` within `data`. It holds train.*, and optionally dev.*, test.* and kb.*.
  dataset: "sample"
  data: "assets"
  # A KB file, an index folder or public:NAME, if the corpus's folder has none.
  kb: ""
  # Files in configs/, without .cfg.
  config: "cpu"
  stream_config: "stream"
  # A GPU's number, or -1 for the CPU.
  gpu: -1
  # More arguments for spaCy. On a command line, start with a space: --vars.options " --paths.encoder my-bert".
  options: ""
  # What `evaluate` and `package` take, within training/.
  model: "${vars.dataset}"
  version: "0.0.1"

directories: ["corpus", "training", "packages"]

# The public corpora, and CTD's vocabularies as their KBs. The sample needs none of them. See docs/training.md.
assets:
  - dest: "${vars.data}/bc5cdr/CDR_Data.zip"
    url: "https://ftp.ncbi.nlm.nih.gov/pub/lu/BC5CDR/CDR_Data.zip"
  - dest: "${vars.data}/ncbi-disease/NCBItrainset_corpus.zip"
    url: "https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBItrainset_corpus.zip"
  - dest: "${vars.data}/ncbi-disease/NCBIdevelopset_corpus.zip"
    url: "https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBIdevelopset_corpus.zip"
  - dest: "${vars.data}/ncbi-disease/NCBItestset_corpus.zip"
    url: "https://www.ncbi.nlm.nih.gov/CBBresearch/Dogan/DISEASE/NCBItestset_corpus.zip"
  - dest: "${vars.data}/medmentions/corpus_pubtator.txt.gz"
    url: "https://raw.githubusercontent.com/chanzuckerberg/MedMentions/master/st21pv/data/corpus_pubtator.txt.gz"
  - dest: "${vars.data}/medmentions/corpus_pubtator_pmids_trng.txt"
    url: "https://raw.githubusercontent.com/chanzuckerberg/MedMentions/master/full/data/corpus_pubtator_pmids_trng.txt"
  - dest: "${vars.data}/medmentions/corpus_pubtator_pmids_dev.txt"
    url: "https://raw.githubusercontent.com/chanzuckerberg/MedMentions/master/full/data/corpus_pubtator_pmids_dev.txt"
  - dest: "${vars.data}/medmentions/corpus_pubtator_pmids_test.txt"
    url: "https://raw.githubusercontent.com/chanzuckerberg/MedMentions/master/full/data/corpus_pubtator_pmids_test.txt"
  - dest: "${vars.data}/kb/CTD_diseases.tsv.gz"
    url: "https://ctdbase.org/reports/CTD_diseases.tsv.gz"
  - dest: "${vars.data}/kb/CTD_chemicals.tsv.gz"
    url: "https://ctdbase.org/reports/CTD_chemicals.tsv.gz"

workflows:
  train: [convert, index, fit]
  train-kb-only: [index, fit-kb-only]
  train-stream: [convert, fit-stream]
  all: [convert, index, fit, evaluate, package]

commands:
  - name: "download"
    help: "Fetch the assets of one public corpus into DATA, with retries and checks"
    script:
      - 'python -m spacy_clusterlink.cli.project fetch "${vars.data}" "${vars.dataset}"'

  - name: "convert"
    help: "Write the corpus's splits to corpus/DATASET, as JSON Lines and as .spacy files"
    script:
      - 'python -m spacy_clusterlink.cli.project convert "${vars.data}" "${vars.dataset}" "corpus/${vars.dataset}"'

  - name: "index"
    help: "Index the KB into corpus/DATASET/index"
    script:
      - 'python -m spacy_clusterlink.cli.project index "${vars.data}" "${vars.dataset}" "corpus/${vars.dataset}/index" --kb "${vars.kb}"'

  - name: "fit"
    help: "Train a linker on the converted corpus, into training/DATASET/model-best"
    script:
      - 'python -m spacy train "configs/${vars.config}.cfg" --output "training/${vars.dataset}" --paths.train "corpus/${vars.dataset}/train.jsonl" --paths.dev "corpus/${vars.dataset}/dev.jsonl" --paths.kb "corpus/${vars.dataset}/index" --gpu-id ${vars.gpu} ${vars.options}'

  - name: "fit-kb-only"
    help: "Train a linker on the KB alone, into training/DATASET-kb-only/model-best"
    script:
      - 'python -m spacy assemble configs/kb-only.cfg "training/${vars.dataset}-kb-only/model-best" --paths.kb "corpus/${vars.dataset}/index" ${vars.options}'

  - name: "fit-stream"
    help: "Train an encoder for the stream, into training/DATASET-stream/model-best"
    script:
      - 'python -m spacy train "configs/${vars.stream_config}.cfg" --output "training/${vars.dataset}-stream" --paths.train "corpus/${vars.dataset}/train.jsonl" --paths.dev "corpus/${vars.dataset}/dev.jsonl" --gpu-id ${vars.gpu} ${vars.options}'

  - name: "evaluate"
    help: "Link the gold spans of the test split with no NIL, and score them"
    script:
      - 'python -m spacy_clusterlink link "corpus/${vars.dataset}/test.jsonl" --model "training/${vars.model}/model-best" --no-nil --top-k 100 --output "training/${vars.model}/test.jsonl"'
      - 'python -m spacy_clusterlink evaluate "corpus/${vars.dataset}/test.jsonl" "training/${vars.model}/test.jsonl" --kb "corpus/${vars.dataset}/index" --train "corpus/${vars.dataset}/train.jsonl"'

  - name: "package"
    help: "Build a wheel of the trained pipeline in packages/"
    script:
      - 'python -m spacy package "training/${vars.model}/model-best" packages --name clusterlink --version "${vars.version}" --build wheel --force'

  - name: "linking-table"
    help: "What each part adds, on given spans and on raw text. Run train first"
    script:
      - 'python benchmarks/trained_linking.py "${vars.dataset}"'

  - name: "stream-tables"
    help: "The tables of Logan et al., from the streams in $CLUSTERLINK_DATA"
    script:
      - "python benchmarks/stream_accuracy.py"
      - "python benchmarks/stream_encoders.py training/stream-encoders"
