"""The JSON that describes a model, in a listing or alone."""

from .clock import iso
from .messages import Refusal


def _base_models(repo):
    if repo.base_model is None:
        return None
    object_id = repo.base_model.encode().hex()[-24:].zfill(24)
    return {"relation": repo.base_relation, "models": [{"_id": object_id, "id": repo.base_model}]}


def _gguf(repo):
    sizes = [len(content) for path, content in repo.files.items() if path.endswith(".gguf")]
    return {"total": sizes[0]} if sizes else None


def _tags(repo):
    base = repo.base_model
    return [f"base_model:{base}", f"base_model:{repo.base_relation}:{base}"] if base else []


# Valid names for things that no test repo has. The Hub leaves out what a repo lacks.
_ABSENT = (
    "cardData config evalResults inference inferenceProviderMapping mask_token "
    "model-index resourceGroup safetensors spaces storageVersion transformersInfo "
    "widgetData"
)
LISTING_FIELDS = {
    **dict.fromkeys(_ABSENT.split(), lambda repo: None),
    "author": lambda repo: repo.owner,
    "baseModels": _base_models,
    "createdAt": lambda repo: iso(repo.created),
    "disabled": lambda repo: repo.disabled,
    "downloads": lambda repo: repo.downloads,
    "downloadsAllTime": lambda repo: repo.downloads,
    "gated": lambda repo: "manual" if repo.gated is True else repo.gated,
    "gguf": _gguf,
    "hashAlgorithm": lambda repo: repo.hash_algorithm,
    "lastModified": lambda repo: iso(repo.modified),
    "library_name": lambda repo: repo.library_name,
    "likes": lambda repo: repo.likes,
    "pipeline_tag": lambda repo: repo.pipeline_tag,
    "private": lambda repo: repo.private,
    "sha": lambda repo: repo.sha,
    "siblings": lambda repo: [{"rfilename": path} for path in sorted(repo.files)],
    "tags": _tags,
    "trendingScore": lambda repo: 0,
}
FIELDS = {
    **LISTING_FIELDS,
    "childrenModelCount": lambda repo: None,
    "usedStorage": lambda repo: sum(map(len, repo.files.values())),
}


def expanded(request, allowed):
    """The fields that a request names, in either spelling of the parameter."""
    names = request.params.get("expand", []) + request.params.get("expand[]", [])
    if unknown := [name for name in names if name not in allowed]:
        raise Refusal(400, f'Invalid option for "expand": {unknown[0]}')
    return names


def describe(repo, names):
    model = {"_id": repo.object_id, "id": repo.id}
    for name in names:
        if (value := FIELDS[name](repo)) is not None:
            model[name] = value
    return model
