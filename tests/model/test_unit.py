import pytest

from tokscan._model.pairing import pair_of
from tokscan._model.unit import UnitKind, units_of

FILE, CONFIGURED, CONFIGS, FOLDER, GGUF, PAIR = UnitKind
PATHS = ["b.gguf", "a.gguf", "config.json", "sub/tokenizer_config.json", "sub/vocab.txt", "tokenizer.json"]


def found(kinds, named=None):
    return [(unit.kind, unit.path) for unit in units_of(PATHS, kinds, named)]


def test_a_repo_is_its_files_its_folders_and_one_gguf_file():
    assert found([FILE]) == [(FILE, "tokenizer.json")]
    assert found([FILE, CONFIGS, GGUF]) == [
        (FILE, "tokenizer.json"),
        (CONFIGS, "tokenizer.json"),
        (CONFIGS, "sub/vocab.txt"),
        (GGUF, "a.gguf"),
    ]


def test_config_checks_read_a_vocabulary_file_only_to_compare_it_with_a_tokenizer_json():
    paths = ["merges.txt", "spiece.model", "tokenizer.json", "vocab.json"]
    (configs,) = units_of(paths, [CONFIGS])
    pair = pair_of(configs, paths)
    assert configs.paths == ("spiece.model", "tokenizer.json", "vocab.json")
    assert pair.paths == pair.base.paths == ("tokenizer.json",)
    assert configs.narrowed_to(["tokenizer.json"]).paths == ("tokenizer.json",)
    assert configs.narrowed_to(paths) == configs


def test_only_a_real_load_reads_a_vocabulary_that_stands_alone():
    configs, whole = (units_of(PATHS, kinds)[-1] for kinds in ([CONFIGS], [CONFIGS, FOLDER]))
    assert configs.paths == ("sub/tokenizer_config.json",)
    assert whole.paths == ("sub/tokenizer_config.json", "sub/vocab.txt")


@pytest.mark.parametrize(
    ("named", "kinds", "expected"),
    [
        ("tokenizer.json", [FILE, CONFIGS, GGUF], [(FILE, "tokenizer.json")]),
        ("tokenizer.json", [FILE, FOLDER], [(FILE, "tokenizer.json"), (FOLDER, "tokenizer.json")]),
        ("config.json", [FILE, CONFIGS, GGUF], [(FILE, "tokenizer.json"), (CONFIGS, "tokenizer.json")]),
        ("config.json", [FILE], []),
        ("b.gguf", [FILE, CONFIGS, GGUF], [(GGUF, "b.gguf")]),
        ("mine.json", [FILE, FOLDER, GGUF], [(FILE, "mine.json")]),
    ],
)
def test_a_named_file_narrows_them(named, kinds, expected):
    assert found(kinds, named) == expected


def test_a_folder_is_paired_with_the_bases_folder_of_that_name_or_else_its_top():
    def bases(*paths):
        pairs = [pair_of(unit, paths) for unit in units_of(PATHS, [CONFIGS])]
        return [pair.base.path for pair in pairs if pair]

    assert bases("tokenizer.json", "sub/tokenizer.json") == ["tokenizer.json", "sub/tokenizer.json"]
    assert bases("tokenizer.json") == ["tokenizer.json", "tokenizer.json"]
    assert bases("other/tokenizer.json") == ["other/tokenizer.json", "other/tokenizer.json"]
    assert bases("one/tokenizer.json", "other/tokenizer.json") == []


def test_no_two_units_share_a_key_though_all_their_bytes_are_the_same():
    units = units_of(PATHS, [FILE, CONFIGS, GGUF]) + units_of(PATHS, [FOLDER])
    assert len({unit.key(dict.fromkeys(PATHS, "hash")) for unit in units}) == len(units) == 6
