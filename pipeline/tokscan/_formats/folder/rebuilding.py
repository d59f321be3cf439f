"""Works out from a folder's files which class transformers 5 takes, and what that makes of `tokenizer.json`.

The choice follows `AutoTokenizer.from_pretrained` of 5.27.1. What each class builds is measured.
"""

from dataclasses import dataclass
from functools import cached_property

from tokscan._formats.folder.classes import ClassBuild, Steps, is_generic, registered_in_v5, v5_build
from tokscan._formats.folder.folder import MODEL_CONFIG, Declared, TokenizerFolder
from tokscan._formats.folder.frames import Frame, class_frame, file_frame, role_tokens
from tokscan._formats.folder.model_options import changed_options
from tokscan._formats.folder.steps import TEXT_SLOTS, SavedStep, spelled_out, text_steps, treat_text_alike
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._model.layout import TOKENIZER_CONFIG

# The one switch that is no key of a config: whether the file has a character map for the class to copy.
_HAS_MAP = "precompiled_charsmap"
_MISTRAL = "MistralCommonBackend"
# The steps whose switches transformers 4 sets from the config too.
_SET_IN_BOTH = ("BertNormalizer", "ByteLevel")
_MAX_NAMED = 4


def chosen_class(folder: TokenizerFolder, declared: Declared | None) -> Declared | None:
    """Return the class, with the place that decides it. None if it is the generic one."""
    registered = registered_in_v5(folder.model_type)
    if registered is None:
        return declared
    if is_generic(registered.name) or registered.name == _MISTRAL:
        return None
    if declared and (not registered.overrules or declared.value.removesuffix("Fast") == registered.name):
        return declared
    return Declared(registered.name, MODEL_CONFIG, "/model_type")


@dataclass(frozen=True)
class Rebuild:
    """A `tokenizer.json`, and the class that builds a tokenizer anew from its vocabulary."""

    folder: TokenizerFolder
    file: TokenizerFile
    chosen: Declared
    build: ClassBuild

    @property
    def name(self) -> str:
        return self.chosen.value.removesuffix("Fast")

    @property
    def is_averted(self) -> bool:
        """Whether 5.27.1 sees that the class is wrong, and takes the generic one. Earlier ones do not."""
        return self.name == "LlamaTokenizer" and b'"ByteLevel"' in self.file.data

    @property
    def class_family(self) -> str:
        is_byte_level = any(step["type"] == "ByteLevel" for step in self.build.steps["pre_tokenizer"])
        return _family(self.build.steps["model"][0]["type"], is_byte_level)

    @property
    def file_family(self) -> str:
        return _family(self.file.model.type or "", self.file.byte_level)

    @property
    def contradicts_file(self) -> bool:
        """WordPiece without pieces that continue a word does just what WordLevel does."""
        if (self.file_family, self.class_family) == ("WordLevel", "WordPiece") and self.file.vocabulary:
            return self.file.vocabulary.starting_with("##") > 0
        return self.file_family != self.class_family

    @cached_property
    def frame(self) -> Frame | None:
        """What is put around a text, if that is known."""
        has_own = bool(self.file.root.get("post_processor"))
        templates = self.build.frame if has_own else self.build.bare_frame
        if templates is None or self.is_averted:
            return file_frame(self.file)
        return class_frame(templates, self.folder, self.name)

    @cached_property
    def changes(self) -> list[str]:
        """What the class does to the file that changes ids, each as a phrase such as "drops the ..."."""
        return [*self._text_changes(), *self._other_changes]

    @property
    def mending_switches(self) -> dict[str, bool | None]:
        """The settings that are all that is wrong, where transformers 4 obeys them just as 5 does."""
        own = text_steps(self.file)
        steps = self._steps
        if self._other_changes or any(len(own[slot]) > 1 for slot in TEXT_SLOTS):
            return {}
        differing = [slot for slot in TEXT_SLOTS if _spelled(own, slot) != _spelled(steps, slot)]
        if not all(own[slot] and own[slot][0]["type"] in _SET_IN_BOTH for slot in differing):
            return {}
        mending = []
        for settings in [self.build.switches, *(variant.settings for variant in self.build.variants)]:
            if treat_text_alike(own, self.build.steps_with(settings), self.file):
                mending.append({key: on for key, on in settings.items() if on != self._settings[key]})
        return min(mending, key=len, default={})

    @cached_property
    def _settings(self) -> dict[str, bool | None]:
        config = self.folder.config(TOKENIZER_CONFIG)
        given = config | {_HAS_MAP: bool(self.file.find("normalizer", "Precompiled"))}
        settings = {}
        for key, default in self.build.switches.items():
            value = given.get(key, default)
            settings[key] = None if value is None and default is None else bool(value)
        return settings

    @property
    def _steps(self) -> Steps:
        return self.build.steps_with(self._settings)

    @cached_property
    def _other_changes(self) -> list[str]:
        changes = []
        options = changed_options(self.file, self._model())
        if options:
            changes.append(f"changes the model's {_listed(options)}")
        own_frame = file_frame(self.file)
        if own_frame and self.frame and own_frame != self.frame:
            changes.append("replaces the post-processor")
        if self._loses_added_tokens():
            changes.append("drops the added tokens that added_tokens_decoder lacks")
        return changes

    def _text_changes(self) -> list[str]:
        own = text_steps(self.file)
        if treat_text_alike(own, self._steps, self.file):
            return []
        changes = []
        for slot in TEXT_SLOTS:
            changes += _describe(_spelled(own, slot), _spelled(self._steps, slot), slot.replace("_", "-"))
        return changes

    def _model(self) -> SavedStep:
        model = dict(self._steps["model"][0])
        unknown = role_tokens(self.folder, self.name).get("unk")
        if model.get("unk_token") == "@unk":
            model["unk_token"] = unknown
        if model.get("unk_id") == "@unk":
            model["unk_id"] = self.file.id_of(unknown or "")
        return model

    def _loses_added_tokens(self) -> bool:
        """Where the config lists the added tokens, a class takes them from there alone."""
        if self.folder.reads_legacy_files:
            return False
        kept = {entry.token for entry in self.folder.declared_ids if entry.file == TOKENIZER_CONFIG}
        kept.update(role_tokens(self.folder, self.name).values())
        kept.update(token.value for token in self.folder.extra_tokens)
        # A class may bring special tokens of its own, but only such as its vocabulary has.
        return any(
            token not in kept and token not in (self.file.vocabulary or ()) for token in self.file.added_ids
        )


def rebuild_of(folder: TokenizerFolder) -> Rebuild | None:
    """None if transformers 5 takes `tokenizer.json` as it is, or if the files do not tell."""
    file = folder.tokenizer
    if file is None or folder.remote_code or folder.unreadable or file.format_2:
        return None
    chosen = chosen_class(folder, folder.declared_class)
    build = v5_build(chosen.value) if chosen else None
    if chosen is None or build is None or folder.ids is None:
        return None
    if file.model.type not in ("BPE", "WordPiece", "WordLevel", "Unigram"):
        return None
    return Rebuild(folder, file, chosen, build)


def _family(kind: str, is_byte_level: bool) -> str:
    if kind != "BPE":
        return kind
    return "byte-level BPE" if is_byte_level else "character-level BPE"


def _spelled(steps: Steps, slot: str) -> list[SavedStep]:
    return [spelled_out(step) for step in steps[slot]]


def _describe(own: list[SavedStep], built: list[SavedStep], noun: str) -> list[str]:
    lost = {step["type"]: step for step in own if step not in built}
    gained = {step["type"]: step for step in built if step not in own}
    dropped = [kind for kind in lost if kind not in gained]
    added = [kind for kind in gained if kind not in lost]
    changes = []
    if dropped:
        changes.append(f"drops {_listed(dropped)} from the {noun}")
    if added:
        changes.append(f"adds {_listed(added)} to the {noun}")
    for kind, step in lost.items():
        if kind in gained:
            options = [name for name, value in step.items() if gained[kind][name] != value]
            changes.append(f"changes {_listed(options)} in the {kind} {noun}")
    if own != built and not changes:
        changes.append(f"rearranges the {noun}")
    return changes


def _listed(names: list[str]) -> str:
    *others, last = names[:_MAX_NAMED]
    return f"{', '.join(others)} and {last}" if others else last
