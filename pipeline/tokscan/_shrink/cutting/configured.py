"""Cuts a `tokenizer.json` down together with its config."""

from functools import partial
from typing import Any

from tokscan._model.unit import TOKENIZER_CONFIG
from tokscan._shrink.cutting.minimise import minimise
from tokscan._shrink.cutting.tokenizer_file import FileReducer, parse, serialise

NO_CONFIG = b"{}\n"


class ConfiguredReducer(FileReducer):
    def _reduce(self) -> None:
        # The text is cut against the whole files alone, so that it stays one on which those go wrong.
        self._cut_text()
        self._cut_file_and(self._cut_config)

    def _cut_config(self) -> None:
        if self._try_file(TOKENIZER_CONFIG, NO_CONFIG):
            return
        config = parse(self.example.files[TOKENIZER_CONFIG])
        if config is None or not self._try_config(config):
            self._cut_as_bytes(TOKENIZER_CONFIG)
            return
        config = dict(minimise(list(config.items()), lambda rest: self._try_config(dict(rest))))
        for key, value in config.items():
            if isinstance(value, list):
                config[key] = minimise(value, partial(self._try_value, config, key))

    def _try_value(self, config: dict[str, Any], key: str, value: object) -> bool:
        return self._try_config(config | {key: value})

    def _try_config(self, config: dict[str, Any]) -> bool:
        return self._try_file(TOKENIZER_CONFIG, serialise(config, like=self.example.files[TOKENIZER_CONFIG]))
