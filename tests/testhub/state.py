"""What the Hub holds, and who may see it."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from urllib.parse import quote

from .clock import Clock
from .generated import Generated
from .messages import Refusal, url_path
from .repo import Repo

BAD_TOKEN = "Invalid credentials in Authorization header"
NO_TOKEN = "Invalid username or password."


@dataclass(frozen=True)
class User:
    name: str
    write: bool


class State:
    def __init__(self):
        self.repos = {}
        self.renamed = {}  # old id -> Repo
        self.generated = Generated()
        self._users = {}  # Authorization header -> User
        self._clock = Clock()
        self._creations = Counter()

    def add_user(self, name, token=None, write=True):
        """Accept a token (by default `hf_<name>`), and return it."""
        token = token or f"hf_{name}"
        self._users[f"Bearer {token}"] = User(name, write)
        return token

    def add_repo(self, repo_id, files=None, *, at=None, discussions=True, **settings):
        """Create a repo with one commit. `settings` are the keyword fields of `Repo`."""
        if repo_id in self.repos:
            raise ValueError(f"{repo_id} already exists")
        self._creations[repo_id] += 1
        seed = ascii((repo_id, self._creations[repo_id]))
        object_id = hashlib.sha256(seed.encode()).hexdigest()[:24]
        repo = Repo(repo_id, object_id, self._clock, discussions_enabled=discussions, **settings)
        repo.commit(files or {}, at=at)
        self.repos[repo_id] = repo
        return repo

    def add_generated(self, count, files=None, downloads=None):
        """Serve `count` virtual repos, `gen{i % 1000}/m{i}`, in place of any earlier ones."""
        self.generated = Generated(count, files, downloads)

    def delete_repo(self, repo_id):
        gone = self.repos.pop(repo_id)
        self.renamed = {old: repo for old, repo in self.renamed.items() if repo is not gone}

    def rename_repo(self, old, new):
        """Move a repo. Its `_id`, commits and lastModified stay; the old name redirects."""
        if new in self.repos:
            raise ValueError(f"{new} already exists")
        repo = self.repos[new] = self.renamed[old] = self.repos[old]
        repo.id = new
        del self.repos[old]

    def user(self, request):
        return self._users.get(request.authorization)

    def signed_in(self, request):
        if user := self.user(request):
            return user
        raise Refusal(401, BAD_TOKEN if request.authorization else NO_TOKEN)

    def writer(self, request):
        user = self.signed_in(request)
        if not user.write:
            raise Refusal(403, "You don't have the rights to write: this token is read-only")
        return user

    def visible_repo(self, request, repo_id):
        """The repo whose metadata this request may see; anything else is refused."""
        repo = self.repos.get(repo_id) or self.renamed.get(repo_id) or self.generated.find(repo_id)
        if repo is None or (repo.private and not repo.admits(self.user(request))):
            self.signed_in(request)
            raise Refusal(404, "Repository not found", "RepoNotFound")
        if repo.id != repo_id:
            raise Refusal(307, "Moved", headers={"Location": _moved(request, repo_id, repo.id)})
        if repo.disabled:
            raise Refusal(403, "Access to this resource is disabled.")
        return repo

    def readable_repo(self, request, repo_id):
        """The repo whose files this request may read."""
        repo = self.visible_repo(request, repo_id)
        user = self.user(request)
        if repo.gated and not repo.admits(user):
            if request.authorization and not user:
                raise Refusal(401, BAD_TOKEN)
            message = f"Access to model {repo.id} is restricted."
            raise Refusal(403 if user else 401, message, "GatedRepo")
        return repo


def commit_at(repo, revision):
    if commit := repo.find(revision):
        return commit
    raise Refusal(404, f"Invalid rev id: {revision}", "RevisionNotFound")


def _moved(request, old, new):
    prefixes = ("/api/models/", "/api/resolve-cache/models/", "/")
    prefix = next(prefix for prefix in prefixes if request.path.startswith(prefix))
    rest = request.path.removeprefix(prefix)
    sent = next((form for form in (old, quote(old), quote(old, "")) if rest.startswith(form)), old)
    return prefix + url_path(new) + rest.removeprefix(sent) + (request.query and f"?{request.query}")
