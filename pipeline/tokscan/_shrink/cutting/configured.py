"""Cuts a `tokenizer.json` down together with its config."""

from functools import partial
from typing import Any

from tokscan._model.layout import TOKENIZER_CONFIG
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.cutting.tokenizer_file import FileReducer, parse, serialise

NO_CONFIG = b"{}\n"


class ConfiguredReducer(FileReducer):
    def _reduce(self) -> None:
        # The text is cut against the whole files alone, so that it stays one on which those go wrong.
        self._cut_text()
        self._cut_file_and(partial(self._cut_config, TOKENIZER_CONFIG))

    def _cut_config(self, name: str) -> None:
        if self._try_file(name, NO_CONFIG):
            return
        config = parse(self.example.files[name])
        if config is None or not self._try_config(name, config):
            self._cut_as_bytes(name)
            return
        config = dict(minimise(list(config.items()), lambda rest: self._try_config(name, dict(rest))))
        for key in config:
            config[key] = self._cut_value(name, config, key)

    def _cut_value(self, name: str, config: dict[str, Any], key: str) -> Any:
        """One item stays, to show what the value is for. An object with a `content` is one token."""
        value = config[key]
        if not isinstance(value, list | dict) or (isinstance(value, dict) and "content" in value):
            return value
        rebuild = type(value)

        def holds_with(rest: list[Any]) -> bool:
            return bool(rest) and self._try_config(name, config | {key: rebuild(rest)})

        return rebuild(minimise(list(value.items()) if isinstance(value, dict) else value, holds_with))

    def _try_config(self, name: str, config: dict[str, Any]) -> bool:
        return self._try_file(name, serialise(config, like=self.example.files[name]))
