"""Local folders served as S3 buckets: ranges, paged listings, signatures and regions."""

import os
import re
import stat
import time
from collections.abc import Callable, Iterator, Mapping
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote_plus, unquote
from xml.sax.saxutils import escape

from .scripted import Reply, Request, Scripted, Slice, as_options, is_signed_by, signer

KEY_ID, SECRET = "AKIDSCRIPTED", "secret/of+the-user"


def s3_error(status: int, code: str, message: str = "", more: str = "") -> Reply:
    body = f"<Error><Code>{code}</Code><Message>{escape(message)}</Message>{more}</Error>"
    return Reply(status, body.encode())


def etag(status: os.stat_result) -> str:
    return f'"{status.st_ino:x}-{status.st_mtime_ns:x}-{status.st_size:x}"'


def holds_a_file(folder: Path) -> bool:
    return any(files for _, _, files in os.walk(folder, followlinks=True))


def keys_below(root: Path, prefix: str, deep: bool) -> Iterator[str]:
    """Without `deep`, a folder stands for its keys, and ends in a slash."""
    folder = prefix[: prefix.rfind("/") + 1]
    for entry in os.scandir(root / folder) if (root / folder).is_dir() else ():
        key = folder + entry.name
        if not key.startswith(prefix):
            continue
        if not entry.is_dir():
            yield key
        elif deep:
            yield from keys_below(root, f"{key}/", deep)
        elif holds_a_file(root / key):
            yield f"{key}/"


def page_of(root: Path, query: Mapping[str, str], after: str, size: int) -> tuple[list[str], bool]:
    """The keys that follow `after`, and whether there are more."""
    keys = keys_below(root, query.get("prefix", ""), "delimiter" not in query)
    left = sorted(key for key in keys if key > after)
    return left[:size], len(left) > size


def listed(root: Path, key: str, spell: Callable[[str], str]) -> str:
    if key.endswith("/"):
        return f"<CommonPrefixes><Prefix>{spell(key)}</Prefix></CommonPrefixes>"
    status = (root / key).stat()
    modified = time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(status.st_mtime))
    return (
        f"<Contents><Key>{spell(key)}</Key><LastModified>{modified}</LastModified>"
        f"<ETag>{etag(status)}</ETag><Size>{status.st_size}</Size></Contents>"
    )


def get_object(path: Path, wanted: str) -> Reply:
    if not path.exists() or not stat.S_ISREG((status := path.stat()).st_mode):
        return s3_error(404, "NoSuchKey", "The specified key does not exist.")
    size = status.st_size
    headers = {"ETag": etag(status), "Last-Modified": formatdate(status.st_mtime, usegmt=True)}
    if not (found := re.fullmatch(r"bytes=(\d*)-(\d*)", wanted)):
        return Reply(200, Slice(path, 0, size), headers)
    first = int(found[1]) if found[1] else max(size - int(found[2]), 0)
    last = min(int(found[2]), size - 1) if found[1] and found[2] else size - 1
    if first >= size:
        return s3_error(416, "InvalidRange")
    headers["Content-Range"] = f"bytes {first}-{last}/{size}"
    return Reply(206, Slice(path, first, last - first + 1), headers)


class ScriptedS3(Scripted):
    """`keys` maps each valid id to its secret and session token; `public` asks for none."""

    root = "s3://lake"

    def __init__(
        self,
        buckets: Mapping[str, Path],
        latency: float = 0,
        certificate: Path | None = None,
        public: bool = False,
    ) -> None:
        super().__init__(latency, certificate)
        self.buckets, self.public = buckets, public
        self.keys: dict[str, tuple[str, str | None]] = {KEY_ID: (SECRET, None)}
        self.expired: set[str] = set()
        self.region = "us-east-1"
        self.page_size = 1000

    @property
    def properties(self) -> dict[str, str]:
        """For icebergfs and PyIceberg alike."""
        keys = {"s3.access-key-id": KEY_ID, "s3.secret-access-key": SECRET}
        return {"s3.endpoint": self.url, "s3.region": "us-east-1"} | keys

    @property
    def options(self) -> list[str]:
        return as_options(self.properties)

    def refusal(self, request: Request) -> Reply | None:
        key_id, region, _ = signer(request)
        token = request.headers.get("x-amz-security-token")
        if not key_id:
            return s3_error(403, "AccessDenied", "Access Denied")
        if region != self.region:
            more = f"<Region>{self.region}</Region>"
            return s3_error(400, "AuthorizationHeaderMalformed", "wrong region", more)
        if key_id in self.expired:
            return s3_error(400, "ExpiredToken", f"The token {token} has expired.")
        if key_id not in self.keys or token != self.keys[key_id][1]:
            return s3_error(403, "InvalidAccessKeyId", f"No key {key_id} with token {token}.")
        if not is_signed_by(request, self.keys[key_id][0]):
            return s3_error(403, "SignatureDoesNotMatch", "Check your key and signing method.")
        return None

    def list_objects(self, root: Path, query: Mapping[str, str]) -> Reply:
        after = query.get("continuation-token", "").removeprefix("a+b/=")
        size = min(self.page_size, int(query.get("max-keys", 1000)))
        page, more = page_of(root, query, after, size)
        parts = [f"<IsTruncated>{str(more).lower()}</IsTruncated>"]
        if "encoding-type" in query:
            parts += ["<EncodingType>url</EncodingType>"]
        if more:
            parts += [f"<NextContinuationToken>a+b/={escape(page[-1])}</NextContinuationToken>"]
        spell = quote_plus if "encoding-type" in query else escape
        parts += [f"<KeyCount>{len(page)}</KeyCount>", *(listed(root, key, spell) for key in page)]
        return Reply(200, f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode())

    def answer(self, request: Request) -> Reply:
        bucket, _, key = unquote(request.path)[1:].partition("/")
        if not self.public and (refusal := self.refusal(request)):
            return refusal
        if bucket not in self.buckets:
            return s3_error(404, "NoSuchBucket", "The specified bucket does not exist")
        if ".." in [*key.split("/"), *request.query.get("prefix", "").split("/")]:
            return s3_error(400, "InvalidArgument")
        if not key:
            return self.list_objects(self.buckets[bucket], request.query)
        return get_object(self.buckets[bucket] / key.lstrip("/"), request.headers.get("range", ""))
