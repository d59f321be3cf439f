// Loads one folder after another in a release of tokenizers.js, and runs texts through it.
//
// Usage: node child.mjs PREFIX, where npm installed the release. An order is one line of ASCII JSON: the `folder`,
// with `texts`, `lines` or `plain` as for tokenizers/child.py. Each line of the reply is a JSON object:
// {"stage", "text"} says how far it has got, {"output"} is for one text, and {"error", "memory"} ends it.

import { readFileSync, existsSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";

const { Tokenizer } = createRequire(join(process.argv[2], "index.js"))("@huggingface/tokenizers");
// Standard output carries the replies, and the library prints warnings.
console.log = console.info = console.warn = console.error = () => {};

// Written at once, so that the stage is known even if the next call never returns.
function say(message) {
  const bytes = Buffer.from(`${JSON.stringify(message)}\n`);
  for (let written = 0; written < bytes.length; ) {
    written += writeSync(1, bytes, written);
  }
}

function load(folder) {
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const config = join(folder, "tokenizer_config.json");
  return new Tokenizer(read(join(folder, "tokenizer.json")), existsSync(config) ? read(config) : {});
}

function encode(tokenizer, text, add_special_tokens) {
  const [first, text_pair] = typeof text === "string" ? [text, null] : text;
  return tokenizer.encode(first, { text_pair, add_special_tokens, return_token_type_ids: true });
}

function decode(tokenizer, ids, skip_special_tokens) {
  // It refuses an empty list, and encode() can leave an id undefined.
  if (ids.length === 0) return "";
  if (!ids.every(Number.isInteger)) return null;
  // That clean-up is transformers' step, which the Rust library does not have.
  return tokenizer.decode(ids, { skip_special_tokens, clean_up_tokenization_spaces: false });
}

function run(tokenizer, text, reach) {
  reach("encode");
  const { ids, token_type_ids: type_ids } = encode(tokenizer, text, true);
  const plain_ids = encode(tokenizer, text, false).ids;
  reach("decode");
  const [decoded, plain_decoded] = [false, true].map((skip) => decode(tokenizer, ids, skip));
  return { ids, plain_ids, type_ids, decoded, plain_decoded };
}

function runLine(tokenizer, line, add_special_tokens) {
  const { ids, token_type_ids: type_ids } = encode(tokenizer, line, add_special_tokens);
  return { ids, type_ids, decoded: decode(tokenizer, ids, false) };
}

// A text that throws gets an empty output, and the rest are run before the first error goes on.
function runTexts(tokenizer, texts) {
  let failure;
  texts.forEach((text, index) => {
    let position;
    try {
      say({ output: run(tokenizer, text, (stage) => say((position = { stage, text: index }))) });
    } catch (error) {
      say({ output: {} });
      failure ??= { position, error };
    }
  });
  if (failure) {
    say(failure.position);
    throw failure.error;
  }
}

function runEach(texts, attempt) {
  say({ stage: "encode" });
  for (const [index, text] of texts.entries()) {
    try {
      say({ output: attempt(text, index) });
    } catch {
      say({ output: {} });
    }
  }
}

function probe(request) {
  const tokenizer = load(request.folder);
  if (request.lines) {
    const rendered = new Set(request.rendered);
    runEach(request.lines, (line, index) => runLine(tokenizer, line, !rendered.has(index)));
  } else if (request.plain) {
    runEach(request.plain, (text) => ({ plain_ids: encode(tokenizer, text, false).ids }));
  } else {
    runTexts(tokenizer, request.texts);
  }
}

for await (const line of createInterface({ input: process.stdin })) {
  let error = null;
  try {
    probe(JSON.parse(line));
  } catch (thrown) {
    error = String(thrown);
  }
  say({ error, memory: process.memoryUsage.rss() });
}
