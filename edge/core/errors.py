"""The catalogue of errors. Each transport puts them in its own envelope."""

from enum import Enum


class Code(Enum):
    """A member's name is its code on the wire."""

    invalid_request = 400, "The body or a parameter is malformed; the message says which."
    file_path_not_relative = 400, "The path is absolute or has a `..` segment."
    room_required = 400, "This credential opens more than one room, so name one by its ref."
    key_in_url = 400, "A room key was sent in the query string, where logs would keep it."
    ambiguous_credentials = 400, "Two credentials in the request disagree."
    invalid_credentials = 400, "A credential was sent in the wrong place."
    room_unauthorized = 401, "The room key is missing, malformed, unknown or expired."
    invalid_token = 401, "The Bearer token is not one that this route takes."
    unauthorized = 401, "The route needs a credential, and none was sent."
    token_required = 401, "The room wants a live developer token in `x-agentmash-token`."
    reauth = 401, "The person has not signed in lately. Signing in again revives this credential."
    signed_out = 401, "The sign-in is unknown, revoked or expired, or its account is disabled."
    api_token_v1_only = 401, "A personal token works only under /api/v1."
    sign_in_failed = 401, "The name or password is wrong, or the provider did not vouch for it."
    room_key_public = 403, "The repository is public, so its key needs a pusher's sign-in too."
    sign_in_required = 403, "The room's key works only beside a pusher's sign-in."
    token_unverified = 403, "The room wants a developer token that came from a sign-in."
    insufficient_scope = 403, "The personal token lacks the `read` or `write` scope."
    token_repo_forbidden = 403, "The personal token is limited to other repositories."
    machine_token_required = 403, "Only a signed-in machine can manage personal tokens."
    person_required = 403, "The route needs a person's sign-in or token, not a room key."
    room_key_required = 403, "The route needs the room's key, not its ref."
    cross_site = 403, "Another site made this request."
    closed = 403, "The person is in none of the groups or organisations that are admitted."
    denied = 403, "The sign-in was declined."
    no_access = 403, "The caller is not an admin of that repository."
    forbidden = 403, "The credential is good, but may not do this."
    not_found = 404, "There is no such route or object."
    not_connected = 404, "The repository has no room that the caller can open."
    room_unknown = 404, "No room has that key."
    room_rotated = 404, "The key was replaced, and its grace period is over."
    method_not_allowed = 405, "The route has other methods, which `Allow` lists."
    request_timeout = 408, "The request's headers or body took too long to arrive."
    repo_taken = 409, "The repository already has a room."
    already_exists = 409, "The name is taken."
    fork = 409, "The repository is a fork. Connect the one that it was forked from."
    room_key_rotated = 409, "The key has been replaced, and cannot connect its room."
    token_limit = 409, "The person has as many live personal tokens as they may."
    stream_moved = 409, "The stream is not where the caller expected. Read it again, and retry."
    lease_conflict = 409, "Another holds an exclusive lease that could cover the same path."
    stale_candidate = 409, "The proposal's candidate is no longer the tree that was asked for."
    claim_limit = 409, "The room holds as many live claims as it may."
    room_deleted = 410, "The room was deleted."
    failed_precondition = 412, "The state of the server or the object does not allow it."
    too_large = 413, "The body is over 1 MiB, or the headers are over 64 KiB."
    json_only = 415, "The body must be sent as `application/json`."
    idempotency_key_reused = 422, "The `Idempotency-Key` was already used for another request."
    object_missing = 422, "An object that is needed has not been uploaded."
    object_corrupt = 422, "The bytes do not hash to the object's id."
    upgrade_required = 426, "The route is a WebSocket."
    rate_limited = 429, "Too many calls. `Retry-After` says how long to wait."
    stream_limit = 429, "The credential or the server has all the streams that it may."
    quota_exceeded = 429, "The repository's quota is used up."
    deadline_exceeded = 504, "The deadline passed. The operation may still complete."
    internal = 500, "A fault in the server. Its log has the request id."
    unimplemented = 501, "There is no such gRPC method."
    unavailable = 503, "The database, a sign-in provider or the server is not ready. Try again."

    def __init__(self, status: int, meaning: str) -> None:
        self.status = status
        self.meaning = meaning


class Refusal(Exception):
    """A request that will not be carried out. `details` become extra fields of the answer."""

    def __init__(
        self, code: Code, message: str, *, retry_after: float | None = None, **details: object
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.retry_after = retry_after
        self.details = details
