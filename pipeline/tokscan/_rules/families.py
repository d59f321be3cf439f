"""The decorators that declare rules, one for each kind of unit."""

from tokscan._formats.chat.chat import Chat
from tokscan._formats.configured import ConfiguredFile
from tokscan._formats.conversion.conversion import Conversion
from tokscan._formats.folder.folder import TokenizerFolder
from tokscan._formats.gguf.file import GgufFile
from tokscan._formats.pair.pair import FolderPair
from tokscan._formats.tokenizer.file import TokenizerFile
from tokscan._readers.llama_cpp import LLAMA_CPP
from tokscan._readers.tokenizers import TOKENIZERS
from tokscan._readers.tokenizers_js import TOKENIZERS_JS
from tokscan._readers.transformers import TRANSFORMERS
from tokscan._rules.rule import RuleFamily

file_rule = RuleFamily(TokenizerFile, TOKENIZERS.name, "tokenizer.json")
folder_rule = RuleFamily(TokenizerFolder, TRANSFORMERS.name, "Config files and transformers")
chat_rule = RuleFamily(Chat, TRANSFORMERS.name, "Chat templates and stop tokens")
javascript_rule = RuleFamily(ConfiguredFile, TOKENIZERS_JS.name, "tokenizers.js")
gguf_rule = RuleFamily(GgufFile, TRANSFORMERS.name, "GGUF")
pair_rule = RuleFamily(FolderPair, TOKENIZERS.name, "Against the base model")
conversion_rule = RuleFamily(Conversion, LLAMA_CPP.name, "A conversion against its source")
FAMILIES = (file_rule, folder_rule, chat_rule, javascript_rule, gguf_rule, pair_rule, conversion_rule)
