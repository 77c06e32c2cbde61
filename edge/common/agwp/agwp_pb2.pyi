from google.protobuf import any_pb2 as _any_pb2
from google.protobuf import descriptor_pb2 as _descriptor_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
HTTP_FIELD_NUMBER: _ClassVar[int]
http: _descriptor.FieldDescriptor
OPEN_FIELD_NUMBER: _ClassVar[int]
open: _descriptor.FieldDescriptor
CAPABILITY_FIELD_NUMBER: _ClassVar[int]
capability: _descriptor.FieldDescriptor

class Empty(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class NegotiateRequest(_message.Message):
    __slots__ = ("client_name", "client_version", "supported_versions", "features")
    CLIENT_NAME_FIELD_NUMBER: _ClassVar[int]
    CLIENT_VERSION_FIELD_NUMBER: _ClassVar[int]
    SUPPORTED_VERSIONS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    client_name: str
    client_version: str
    supported_versions: _containers.RepeatedScalarFieldContainer[str]
    features: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, client_name: _Optional[str] = ..., client_version: _Optional[str] = ..., supported_versions: _Optional[_Iterable[str]] = ..., features: _Optional[_Iterable[str]] = ...) -> None: ...

class Capabilities(_message.Message):
    __slots__ = ("protocol_version", "server_version", "features", "limits", "auth_methods")
    PROTOCOL_VERSION_FIELD_NUMBER: _ClassVar[int]
    SERVER_VERSION_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    AUTH_METHODS_FIELD_NUMBER: _ClassVar[int]
    protocol_version: str
    server_version: str
    features: _containers.RepeatedScalarFieldContainer[str]
    limits: Limits
    auth_methods: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, protocol_version: _Optional[str] = ..., server_version: _Optional[str] = ..., features: _Optional[_Iterable[str]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., auth_methods: _Optional[_Iterable[str]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("max_object_bytes", "max_request_bytes", "max_batch", "max_page_size", "max_changeset_ops", "max_changesets_per_publication")
    MAX_OBJECT_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_REQUEST_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_BATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_CHANGESET_OPS_FIELD_NUMBER: _ClassVar[int]
    MAX_CHANGESETS_PER_PUBLICATION_FIELD_NUMBER: _ClassVar[int]
    max_object_bytes: int
    max_request_bytes: int
    max_batch: int
    max_page_size: int
    max_changeset_ops: int
    max_changesets_per_publication: int
    def __init__(self, max_object_bytes: _Optional[int] = ..., max_request_bytes: _Optional[int] = ..., max_batch: _Optional[int] = ..., max_page_size: _Optional[int] = ..., max_changeset_ops: _Optional[int] = ..., max_changesets_per_publication: _Optional[int] = ...) -> None: ...

class Principal(_message.Message):
    __slots__ = ("identity", "kind", "method", "credential_id", "expires_at_ms", "roles", "scope")
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    CREDENTIAL_ID_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_MS_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    identity: str
    kind: str
    method: str
    credential_id: str
    expires_at_ms: int
    roles: _containers.RepeatedScalarFieldContainer[str]
    scope: Scope
    def __init__(self, identity: _Optional[str] = ..., kind: _Optional[str] = ..., method: _Optional[str] = ..., credential_id: _Optional[str] = ..., expires_at_ms: _Optional[int] = ..., roles: _Optional[_Iterable[str]] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ...) -> None: ...

class Scope(_message.Message):
    __slots__ = ("repos", "streams", "operations", "run_id")
    REPOS_FIELD_NUMBER: _ClassVar[int]
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    OPERATIONS_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    repos: _containers.RepeatedScalarFieldContainer[str]
    streams: _containers.RepeatedScalarFieldContainer[str]
    operations: _containers.RepeatedScalarFieldContainer[str]
    run_id: str
    def __init__(self, repos: _Optional[_Iterable[str]] = ..., streams: _Optional[_Iterable[str]] = ..., operations: _Optional[_Iterable[str]] = ..., run_id: _Optional[str] = ...) -> None: ...

class Credential(_message.Message):
    __slots__ = ("id", "subject", "kind", "description", "scope", "created_at_ms", "expires_at_ms", "revoked_at_ms", "last_used_ms", "created_by")
    ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_MS_FIELD_NUMBER: _ClassVar[int]
    REVOKED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    LAST_USED_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    id: str
    subject: str
    kind: str
    description: str
    scope: Scope
    created_at_ms: int
    expires_at_ms: int
    revoked_at_ms: int
    last_used_ms: int
    created_by: str
    def __init__(self, id: _Optional[str] = ..., subject: _Optional[str] = ..., kind: _Optional[str] = ..., description: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., created_at_ms: _Optional[int] = ..., expires_at_ms: _Optional[int] = ..., revoked_at_ms: _Optional[int] = ..., last_used_ms: _Optional[int] = ..., created_by: _Optional[str] = ...) -> None: ...

class MintCredentialRequest(_message.Message):
    __slots__ = ("subject", "description", "scope", "ttl_secs")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    TTL_SECS_FIELD_NUMBER: _ClassVar[int]
    subject: str
    description: str
    scope: Scope
    ttl_secs: int
    def __init__(self, subject: _Optional[str] = ..., description: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., ttl_secs: _Optional[int] = ...) -> None: ...

class MintCredentialResponse(_message.Message):
    __slots__ = ("credential", "token")
    CREDENTIAL_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    credential: Credential
    token: str
    def __init__(self, credential: _Optional[_Union[Credential, _Mapping]] = ..., token: _Optional[str] = ...) -> None: ...

class ListCredentialsRequest(_message.Message):
    __slots__ = ("subject", "include_revoked")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_REVOKED_FIELD_NUMBER: _ClassVar[int]
    subject: str
    include_revoked: bool
    def __init__(self, subject: _Optional[str] = ..., include_revoked: _Optional[bool] = ...) -> None: ...

class ListCredentialsResponse(_message.Message):
    __slots__ = ("credentials", "truncated")
    CREDENTIALS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    credentials: _containers.RepeatedCompositeFieldContainer[Credential]
    truncated: bool
    def __init__(self, credentials: _Optional[_Iterable[_Union[Credential, _Mapping]]] = ..., truncated: _Optional[bool] = ...) -> None: ...

class RevokeCredentialRequest(_message.Message):
    __slots__ = ("credential_id",)
    CREDENTIAL_ID_FIELD_NUMBER: _ClassVar[int]
    credential_id: str
    def __init__(self, credential_id: _Optional[str] = ...) -> None: ...

class RevokeCredentialResponse(_message.Message):
    __slots__ = ("revoked",)
    REVOKED_FIELD_NUMBER: _ClassVar[int]
    revoked: bool
    def __init__(self, revoked: _Optional[bool] = ...) -> None: ...

class RoleBinding(_message.Message):
    __slots__ = ("subject", "repo", "role", "created_by", "created_at_ms")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    REPO_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    subject: str
    repo: str
    role: str
    created_by: str
    created_at_ms: int
    def __init__(self, subject: _Optional[str] = ..., repo: _Optional[str] = ..., role: _Optional[str] = ..., created_by: _Optional[str] = ..., created_at_ms: _Optional[int] = ...) -> None: ...

class RoleRequest(_message.Message):
    __slots__ = ("subject", "repo", "role")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    REPO_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    subject: str
    repo: str
    role: str
    def __init__(self, subject: _Optional[str] = ..., repo: _Optional[str] = ..., role: _Optional[str] = ...) -> None: ...

class ListRolesRequest(_message.Message):
    __slots__ = ("subject", "repo")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    REPO_FIELD_NUMBER: _ClassVar[int]
    subject: str
    repo: str
    def __init__(self, subject: _Optional[str] = ..., repo: _Optional[str] = ...) -> None: ...

class ListRolesResponse(_message.Message):
    __slots__ = ("bindings", "truncated")
    BINDINGS_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    bindings: _containers.RepeatedCompositeFieldContainer[RoleBinding]
    truncated: bool
    def __init__(self, bindings: _Optional[_Iterable[_Union[RoleBinding, _Mapping]]] = ..., truncated: _Optional[bool] = ...) -> None: ...

class ErrorInfo(_message.Message):
    __slots__ = ("code", "message", "retryable", "retry_after_ms", "request_id", "details")
    class DetailsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    RETRYABLE_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    retryable: bool
    retry_after_ms: int
    request_id: str
    details: _containers.ScalarMap[str, str]
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., retryable: _Optional[bool] = ..., retry_after_ms: _Optional[int] = ..., request_id: _Optional[str] = ..., details: _Optional[_Mapping[str, str]] = ...) -> None: ...

class RpcStatus(_message.Message):
    __slots__ = ("code", "message", "details")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DETAILS_FIELD_NUMBER: _ClassVar[int]
    code: int
    message: str
    details: _containers.RepeatedCompositeFieldContainer[_any_pb2.Any]
    def __init__(self, code: _Optional[int] = ..., message: _Optional[str] = ..., details: _Optional[_Iterable[_Union[_any_pb2.Any, _Mapping]]] = ...) -> None: ...

class RepoRequest(_message.Message):
    __slots__ = ("repo",)
    REPO_FIELD_NUMBER: _ClassVar[int]
    repo: str
    def __init__(self, repo: _Optional[str] = ...) -> None: ...

class Repo(_message.Message):
    __slots__ = ("name", "namespace", "default_stream", "description", "created_at_ms", "created_by", "meta_backend", "object_backend", "durability", "stream_count", "changeset_count", "quota", "counts_error")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_STREAM_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    META_BACKEND_FIELD_NUMBER: _ClassVar[int]
    OBJECT_BACKEND_FIELD_NUMBER: _ClassVar[int]
    DURABILITY_FIELD_NUMBER: _ClassVar[int]
    STREAM_COUNT_FIELD_NUMBER: _ClassVar[int]
    CHANGESET_COUNT_FIELD_NUMBER: _ClassVar[int]
    QUOTA_FIELD_NUMBER: _ClassVar[int]
    COUNTS_ERROR_FIELD_NUMBER: _ClassVar[int]
    name: str
    namespace: str
    default_stream: str
    description: str
    created_at_ms: int
    created_by: str
    meta_backend: str
    object_backend: str
    durability: str
    stream_count: int
    changeset_count: int
    quota: Quota
    counts_error: str
    def __init__(self, name: _Optional[str] = ..., namespace: _Optional[str] = ..., default_stream: _Optional[str] = ..., description: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., created_by: _Optional[str] = ..., meta_backend: _Optional[str] = ..., object_backend: _Optional[str] = ..., durability: _Optional[str] = ..., stream_count: _Optional[int] = ..., changeset_count: _Optional[int] = ..., quota: _Optional[_Union[Quota, _Mapping]] = ..., counts_error: _Optional[str] = ...) -> None: ...

class Quota(_message.Message):
    __slots__ = ("max_total_object_bytes", "max_object_bytes", "max_streams", "max_open_proposals", "requests_per_second", "burst")
    MAX_TOTAL_OBJECT_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_OBJECT_BYTES_FIELD_NUMBER: _ClassVar[int]
    MAX_STREAMS_FIELD_NUMBER: _ClassVar[int]
    MAX_OPEN_PROPOSALS_FIELD_NUMBER: _ClassVar[int]
    REQUESTS_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    BURST_FIELD_NUMBER: _ClassVar[int]
    max_total_object_bytes: int
    max_object_bytes: int
    max_streams: int
    max_open_proposals: int
    requests_per_second: int
    burst: int
    def __init__(self, max_total_object_bytes: _Optional[int] = ..., max_object_bytes: _Optional[int] = ..., max_streams: _Optional[int] = ..., max_open_proposals: _Optional[int] = ..., requests_per_second: _Optional[int] = ..., burst: _Optional[int] = ...) -> None: ...

class ObjectChunk(_message.Message):
    __slots__ = ("object_id", "total_size", "data", "last")
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    TOTAL_SIZE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    object_id: str
    total_size: int
    data: bytes
    last: bool
    def __init__(self, object_id: _Optional[str] = ..., total_size: _Optional[int] = ..., data: _Optional[bytes] = ..., last: _Optional[bool] = ...) -> None: ...

class ObjectStatus(_message.Message):
    __slots__ = ("object_id", "status", "size", "detail")
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    object_id: str
    status: str
    size: int
    detail: str
    def __init__(self, object_id: _Optional[str] = ..., status: _Optional[str] = ..., size: _Optional[int] = ..., detail: _Optional[str] = ...) -> None: ...

class Publication(_message.Message):
    __slots__ = ("operation_id", "state", "head", "new_changesets", "new_blobs", "reason")
    OPERATION_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    NEW_CHANGESETS_FIELD_NUMBER: _ClassVar[int]
    NEW_BLOBS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    operation_id: str
    state: str
    head: str
    new_changesets: int
    new_blobs: int
    reason: str
    def __init__(self, operation_id: _Optional[str] = ..., state: _Optional[str] = ..., head: _Optional[str] = ..., new_changesets: _Optional[int] = ..., new_blobs: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Operation(_message.Message):
    __slots__ = ("operation_id", "kind", "state", "actor", "stream", "created_at_ms", "updated_at_ms", "integration", "publication")
    OPERATION_ID_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    INTEGRATION_FIELD_NUMBER: _ClassVar[int]
    PUBLICATION_FIELD_NUMBER: _ClassVar[int]
    operation_id: str
    kind: str
    state: str
    actor: str
    stream: str
    created_at_ms: int
    updated_at_ms: int
    integration: IntegrationResult
    publication: Publication
    def __init__(self, operation_id: _Optional[str] = ..., kind: _Optional[str] = ..., state: _Optional[str] = ..., actor: _Optional[str] = ..., stream: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., updated_at_ms: _Optional[int] = ..., integration: _Optional[_Union[IntegrationResult, _Mapping]] = ..., publication: _Optional[_Union[Publication, _Mapping]] = ...) -> None: ...

class Changeset(_message.Message):
    __slots__ = ("id", "namespace", "parents", "author", "timestamp_ms", "message", "ops", "generation", "published")
    ID_FIELD_NUMBER: _ClassVar[int]
    NAMESPACE_FIELD_NUMBER: _ClassVar[int]
    PARENTS_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    OPS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    PUBLISHED_FIELD_NUMBER: _ClassVar[int]
    id: str
    namespace: str
    parents: _containers.RepeatedScalarFieldContainer[str]
    author: str
    timestamp_ms: int
    message: str
    ops: _containers.RepeatedCompositeFieldContainer[ChangesetOp]
    generation: int
    published: bool
    def __init__(self, id: _Optional[str] = ..., namespace: _Optional[str] = ..., parents: _Optional[_Iterable[str]] = ..., author: _Optional[str] = ..., timestamp_ms: _Optional[int] = ..., message: _Optional[str] = ..., ops: _Optional[_Iterable[_Union[ChangesetOp, _Mapping]]] = ..., generation: _Optional[int] = ..., published: _Optional[bool] = ...) -> None: ...

class ChangesetOp(_message.Message):
    __slots__ = ("path", "op", "blob_id", "file_type", "executable")
    PATH_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    FILE_TYPE_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    path: str
    op: str
    blob_id: str
    file_type: str
    executable: bool
    def __init__(self, path: _Optional[str] = ..., op: _Optional[str] = ..., blob_id: _Optional[str] = ..., file_type: _Optional[str] = ..., executable: _Optional[bool] = ...) -> None: ...

class BlameLine(_message.Message):
    __slots__ = ("line", "text", "changeset", "path", "original_line", "author", "timestamp_ms", "summary", "boundary")
    LINE_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    CHANGESET_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    ORIGINAL_LINE_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    BOUNDARY_FIELD_NUMBER: _ClassVar[int]
    line: int
    text: str
    changeset: str
    path: str
    original_line: int
    author: str
    timestamp_ms: int
    summary: str
    boundary: bool
    def __init__(self, line: _Optional[int] = ..., text: _Optional[str] = ..., changeset: _Optional[str] = ..., path: _Optional[str] = ..., original_line: _Optional[int] = ..., author: _Optional[str] = ..., timestamp_ms: _Optional[int] = ..., summary: _Optional[str] = ..., boundary: _Optional[bool] = ...) -> None: ...

class TreePage(_message.Message):
    __slots__ = ("tree_id", "entries", "total_entries", "next_page_token")
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    TOTAL_ENTRIES_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tree_id: str
    entries: _containers.RepeatedCompositeFieldContainer[TreeEntry]
    total_entries: int
    next_page_token: str
    def __init__(self, tree_id: _Optional[str] = ..., entries: _Optional[_Iterable[_Union[TreeEntry, _Mapping]]] = ..., total_entries: _Optional[int] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class TreeEntry(_message.Message):
    __slots__ = ("path", "blob_id", "size", "file_type", "executable")
    PATH_FIELD_NUMBER: _ClassVar[int]
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    FILE_TYPE_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    path: str
    blob_id: str
    size: int
    file_type: str
    executable: bool
    def __init__(self, path: _Optional[str] = ..., blob_id: _Optional[str] = ..., size: _Optional[int] = ..., file_type: _Optional[str] = ..., executable: _Optional[bool] = ...) -> None: ...

class DirEntry(_message.Message):
    __slots__ = ("name", "kind", "size", "blob_id", "executable")
    NAME_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    name: str
    kind: str
    size: int
    blob_id: str
    executable: bool
    def __init__(self, name: _Optional[str] = ..., kind: _Optional[str] = ..., size: _Optional[int] = ..., blob_id: _Optional[str] = ..., executable: _Optional[bool] = ...) -> None: ...

class FileDiff(_message.Message):
    __slots__ = ("path", "status", "binary", "additions", "deletions", "patch", "old_path")
    PATH_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    BINARY_FIELD_NUMBER: _ClassVar[int]
    ADDITIONS_FIELD_NUMBER: _ClassVar[int]
    DELETIONS_FIELD_NUMBER: _ClassVar[int]
    PATCH_FIELD_NUMBER: _ClassVar[int]
    OLD_PATH_FIELD_NUMBER: _ClassVar[int]
    path: str
    status: str
    binary: bool
    additions: int
    deletions: int
    patch: str
    old_path: str
    def __init__(self, path: _Optional[str] = ..., status: _Optional[str] = ..., binary: _Optional[bool] = ..., additions: _Optional[int] = ..., deletions: _Optional[int] = ..., patch: _Optional[str] = ..., old_path: _Optional[str] = ...) -> None: ...

class Stream(_message.Message):
    __slots__ = ("name", "head", "version", "created_at_ms", "created_by", "policy_version")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    name: str
    head: str
    version: int
    created_at_ms: int
    created_by: str
    policy_version: int
    def __init__(self, name: _Optional[str] = ..., head: _Optional[str] = ..., version: _Optional[int] = ..., created_at_ms: _Optional[int] = ..., created_by: _Optional[str] = ..., policy_version: _Optional[int] = ...) -> None: ...

class ReflogEntry(_message.Message):
    __slots__ = ("seq", "old_head", "new_head", "version", "operation_id", "actor", "timestamp_ms", "reason")
    SEQ_FIELD_NUMBER: _ClassVar[int]
    OLD_HEAD_FIELD_NUMBER: _ClassVar[int]
    NEW_HEAD_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    OPERATION_ID_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    seq: int
    old_head: str
    new_head: str
    version: int
    operation_id: str
    actor: str
    timestamp_ms: int
    reason: str
    def __init__(self, seq: _Optional[int] = ..., old_head: _Optional[str] = ..., new_head: _Optional[str] = ..., version: _Optional[int] = ..., operation_id: _Optional[str] = ..., actor: _Optional[str] = ..., timestamp_ms: _Optional[int] = ..., reason: _Optional[str] = ...) -> None: ...

class Pin(_message.Message):
    __slots__ = ("name", "changeset", "reason", "created_at_ms")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHANGESET_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    name: str
    changeset: str
    reason: str
    created_at_ms: int
    def __init__(self, name: _Optional[str] = ..., changeset: _Optional[str] = ..., reason: _Optional[str] = ..., created_at_ms: _Optional[int] = ...) -> None: ...

class Workspace(_message.Message):
    __slots__ = ("name", "stream", "base", "head", "owner", "created_at_ms", "updated_at_ms", "advice")
    NAME_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    name: str
    stream: str
    base: str
    head: str
    owner: str
    created_at_ms: int
    updated_at_ms: int
    advice: _containers.RepeatedCompositeFieldContainer[RoomAdvice]
    def __init__(self, name: _Optional[str] = ..., stream: _Optional[str] = ..., base: _Optional[str] = ..., head: _Optional[str] = ..., owner: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., updated_at_ms: _Optional[int] = ..., advice: _Optional[_Iterable[_Union[RoomAdvice, _Mapping]]] = ...) -> None: ...

class RoomAdvice(_message.Message):
    __slots__ = ("path", "level", "text")
    PATH_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    path: str
    level: str
    text: str
    def __init__(self, path: _Optional[str] = ..., level: _Optional[str] = ..., text: _Optional[str] = ...) -> None: ...

class FileChange(_message.Message):
    __slots__ = ("path", "op", "content", "blob_id", "executable", "file_type")
    PATH_FIELD_NUMBER: _ClassVar[int]
    OP_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    BLOB_ID_FIELD_NUMBER: _ClassVar[int]
    EXECUTABLE_FIELD_NUMBER: _ClassVar[int]
    FILE_TYPE_FIELD_NUMBER: _ClassVar[int]
    path: str
    op: str
    content: bytes
    blob_id: str
    executable: bool
    file_type: str
    def __init__(self, path: _Optional[str] = ..., op: _Optional[str] = ..., content: _Optional[bytes] = ..., blob_id: _Optional[str] = ..., executable: _Optional[bool] = ..., file_type: _Optional[str] = ...) -> None: ...

class Proposal(_message.Message):
    __slots__ = ("id", "stream", "head", "title", "description", "author", "state", "task_id", "created_at_ms", "updated_at_ms", "integrated_as")
    ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    INTEGRATED_AS_FIELD_NUMBER: _ClassVar[int]
    id: str
    stream: str
    head: str
    title: str
    description: str
    author: str
    state: str
    task_id: str
    created_at_ms: int
    updated_at_ms: int
    integrated_as: str
    def __init__(self, id: _Optional[str] = ..., stream: _Optional[str] = ..., head: _Optional[str] = ..., title: _Optional[str] = ..., description: _Optional[str] = ..., author: _Optional[str] = ..., state: _Optional[str] = ..., task_id: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., updated_at_ms: _Optional[int] = ..., integrated_as: _Optional[str] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("id", "proposal", "reviewer", "decision", "body", "head", "timestamp_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    REVIEWER_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    proposal: str
    reviewer: str
    decision: str
    body: str
    head: str
    timestamp_ms: int
    def __init__(self, id: _Optional[int] = ..., proposal: _Optional[str] = ..., reviewer: _Optional[str] = ..., decision: _Optional[str] = ..., body: _Optional[str] = ..., head: _Optional[str] = ..., timestamp_ms: _Optional[int] = ...) -> None: ...

class Preparation(_message.Message):
    __slots__ = ("proposal", "strategy", "candidate_tree", "conflicts", "base", "changed_files", "problem", "algorithm", "policy_version", "blockers", "validations", "jobs", "advice")
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_TREE_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    ALGORITHM_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    BLOCKERS_FIELD_NUMBER: _ClassVar[int]
    VALIDATIONS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    ADVICE_FIELD_NUMBER: _ClassVar[int]
    proposal: str
    strategy: str
    candidate_tree: str
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    base: str
    changed_files: _containers.RepeatedScalarFieldContainer[str]
    problem: str
    algorithm: str
    policy_version: int
    blockers: _containers.RepeatedCompositeFieldContainer[Blocker]
    validations: _containers.RepeatedCompositeFieldContainer[ValidationState]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    advice: _containers.RepeatedCompositeFieldContainer[RoomAdvice]
    def __init__(self, proposal: _Optional[str] = ..., strategy: _Optional[str] = ..., candidate_tree: _Optional[str] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., base: _Optional[str] = ..., changed_files: _Optional[_Iterable[str]] = ..., problem: _Optional[str] = ..., algorithm: _Optional[str] = ..., policy_version: _Optional[int] = ..., blockers: _Optional[_Iterable[_Union[Blocker, _Mapping]]] = ..., validations: _Optional[_Iterable[_Union[ValidationState, _Mapping]]] = ..., jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ..., advice: _Optional[_Iterable[_Union[RoomAdvice, _Mapping]]] = ...) -> None: ...

class ValidationState(_message.Message):
    __slots__ = ("check", "state", "attestation_id", "job_id")
    CHECK_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ATTESTATION_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    check: str
    state: str
    attestation_id: str
    job_id: str
    def __init__(self, check: _Optional[str] = ..., state: _Optional[str] = ..., attestation_id: _Optional[str] = ..., job_id: _Optional[str] = ...) -> None: ...

class IntegrationResult(_message.Message):
    __slots__ = ("operation_id", "state", "outcome")
    OPERATION_ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    operation_id: str
    state: str
    outcome: Outcome
    def __init__(self, operation_id: _Optional[str] = ..., state: _Optional[str] = ..., outcome: _Optional[_Union[Outcome, _Mapping]] = ...) -> None: ...

class Outcome(_message.Message):
    __slots__ = ("status", "new_head", "previous_head", "version", "strategy", "tree_id", "changed_files", "candidate_changeset", "candidate_tree", "policy_version", "blockers", "conflicts", "base", "reason")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    NEW_HEAD_FIELD_NUMBER: _ClassVar[int]
    PREVIOUS_HEAD_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    STRATEGY_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FILES_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_CHANGESET_FIELD_NUMBER: _ClassVar[int]
    CANDIDATE_TREE_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    BLOCKERS_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    BASE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    status: str
    new_head: str
    previous_head: str
    version: int
    strategy: str
    tree_id: str
    changed_files: int
    candidate_changeset: str
    candidate_tree: str
    policy_version: int
    blockers: _containers.RepeatedCompositeFieldContainer[Blocker]
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    base: str
    reason: str
    def __init__(self, status: _Optional[str] = ..., new_head: _Optional[str] = ..., previous_head: _Optional[str] = ..., version: _Optional[int] = ..., strategy: _Optional[str] = ..., tree_id: _Optional[str] = ..., changed_files: _Optional[int] = ..., candidate_changeset: _Optional[str] = ..., candidate_tree: _Optional[str] = ..., policy_version: _Optional[int] = ..., blockers: _Optional[_Iterable[_Union[Blocker, _Mapping]]] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ..., base: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class Blocker(_message.Message):
    __slots__ = ("code", "message", "detail_json")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_JSON_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    detail_json: str
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., detail_json: _Optional[str] = ...) -> None: ...

class Conflict(_message.Message):
    __slots__ = ("path", "kind", "message")
    PATH_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    path: str
    kind: str
    message: str
    def __init__(self, path: _Optional[str] = ..., kind: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class Attestation(_message.Message):
    __slots__ = ("id", "tree_id", "check", "result", "policy_version", "environment_digest", "issuer", "issued_at_ms", "public_key", "signature", "voided_by")
    ID_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_DIGEST_FIELD_NUMBER: _ClassVar[int]
    ISSUER_FIELD_NUMBER: _ClassVar[int]
    ISSUED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    VOIDED_BY_FIELD_NUMBER: _ClassVar[int]
    id: str
    tree_id: str
    check: str
    result: str
    policy_version: int
    environment_digest: str
    issuer: str
    issued_at_ms: int
    public_key: str
    signature: str
    voided_by: str
    def __init__(self, id: _Optional[str] = ..., tree_id: _Optional[str] = ..., check: _Optional[str] = ..., result: _Optional[str] = ..., policy_version: _Optional[int] = ..., environment_digest: _Optional[str] = ..., issuer: _Optional[str] = ..., issued_at_ms: _Optional[int] = ..., public_key: _Optional[str] = ..., signature: _Optional[str] = ..., voided_by: _Optional[str] = ...) -> None: ...

class QueueEntry(_message.Message):
    __slots__ = ("id", "stream", "proposal", "state", "enqueued_by", "enqueued_at_ms", "processed_at_ms", "outcome", "waiting_since_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_BY_FIELD_NUMBER: _ClassVar[int]
    ENQUEUED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    PROCESSED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    WAITING_SINCE_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    stream: str
    proposal: str
    state: str
    enqueued_by: str
    enqueued_at_ms: int
    processed_at_ms: int
    outcome: str
    waiting_since_ms: int
    def __init__(self, id: _Optional[int] = ..., stream: _Optional[str] = ..., proposal: _Optional[str] = ..., state: _Optional[str] = ..., enqueued_by: _Optional[str] = ..., enqueued_at_ms: _Optional[int] = ..., processed_at_ms: _Optional[int] = ..., outcome: _Optional[str] = ..., waiting_since_ms: _Optional[int] = ...) -> None: ...

class Job(_message.Message):
    __slots__ = ("id", "repo", "kind", "state", "validation", "result_json", "error", "attempts", "claimed_by", "claimed_until_ms", "created_at_ms", "updated_at_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    REPO_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    VALIDATION_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    CLAIMED_BY_FIELD_NUMBER: _ClassVar[int]
    CLAIMED_UNTIL_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    id: str
    repo: str
    kind: str
    state: str
    validation: Validation
    result_json: str
    error: str
    attempts: int
    claimed_by: str
    claimed_until_ms: int
    created_at_ms: int
    updated_at_ms: int
    def __init__(self, id: _Optional[str] = ..., repo: _Optional[str] = ..., kind: _Optional[str] = ..., state: _Optional[str] = ..., validation: _Optional[_Union[Validation, _Mapping]] = ..., result_json: _Optional[str] = ..., error: _Optional[str] = ..., attempts: _Optional[int] = ..., claimed_by: _Optional[str] = ..., claimed_until_ms: _Optional[int] = ..., created_at_ms: _Optional[int] = ..., updated_at_ms: _Optional[int] = ...) -> None: ...

class Validation(_message.Message):
    __slots__ = ("proposal", "check", "tree_id", "policy_version", "stream", "run", "required_environment_digest")
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    POLICY_VERSION_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_ENVIRONMENT_DIGEST_FIELD_NUMBER: _ClassVar[int]
    proposal: str
    check: str
    tree_id: str
    policy_version: int
    stream: str
    run: RunSpec
    required_environment_digest: str
    def __init__(self, proposal: _Optional[str] = ..., check: _Optional[str] = ..., tree_id: _Optional[str] = ..., policy_version: _Optional[int] = ..., stream: _Optional[str] = ..., run: _Optional[_Union[RunSpec, _Mapping]] = ..., required_environment_digest: _Optional[str] = ...) -> None: ...

class RunSpec(_message.Message):
    __slots__ = ("argv", "timeout_secs", "memory_mb", "cpu_secs", "max_pids", "network", "image", "env")
    class EnvEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    ARGV_FIELD_NUMBER: _ClassVar[int]
    TIMEOUT_SECS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    CPU_SECS_FIELD_NUMBER: _ClassVar[int]
    MAX_PIDS_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    ENV_FIELD_NUMBER: _ClassVar[int]
    argv: _containers.RepeatedScalarFieldContainer[str]
    timeout_secs: int
    memory_mb: int
    cpu_secs: int
    max_pids: int
    network: bool
    image: str
    env: _containers.ScalarMap[str, str]
    def __init__(self, argv: _Optional[_Iterable[str]] = ..., timeout_secs: _Optional[int] = ..., memory_mb: _Optional[int] = ..., cpu_secs: _Optional[int] = ..., max_pids: _Optional[int] = ..., network: _Optional[bool] = ..., image: _Optional[str] = ..., env: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Event(_message.Message):
    __slots__ = ("seq", "topic", "repo", "timestamp_ms", "payload_json")
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    REPO_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_JSON_FIELD_NUMBER: _ClassVar[int]
    seq: int
    topic: str
    repo: str
    timestamp_ms: int
    payload_json: str
    def __init__(self, seq: _Optional[int] = ..., topic: _Optional[str] = ..., repo: _Optional[str] = ..., timestamp_ms: _Optional[int] = ..., payload_json: _Optional[str] = ...) -> None: ...

class AuditEntry(_message.Message):
    __slots__ = ("seq", "timestamp_ms", "actor", "action", "target", "details_json", "hash")
    SEQ_FIELD_NUMBER: _ClassVar[int]
    TIMESTAMP_MS_FIELD_NUMBER: _ClassVar[int]
    ACTOR_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    DETAILS_JSON_FIELD_NUMBER: _ClassVar[int]
    HASH_FIELD_NUMBER: _ClassVar[int]
    seq: int
    timestamp_ms: int
    actor: str
    action: str
    target: str
    details_json: str
    hash: str
    def __init__(self, seq: _Optional[int] = ..., timestamp_ms: _Optional[int] = ..., actor: _Optional[str] = ..., action: _Optional[str] = ..., target: _Optional[str] = ..., details_json: _Optional[str] = ..., hash: _Optional[str] = ...) -> None: ...

class PolicyVersion(_message.Message):
    __slots__ = ("stream", "version", "document", "doc_hash", "created_at_ms", "created_by")
    STREAM_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    DOC_HASH_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    stream: str
    version: int
    document: str
    doc_hash: str
    created_at_ms: int
    created_by: str
    def __init__(self, stream: _Optional[str] = ..., version: _Optional[int] = ..., document: _Optional[str] = ..., doc_hash: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., created_by: _Optional[str] = ...) -> None: ...

class FsckIssue(_message.Message):
    __slots__ = ("kind", "object", "detail")
    KIND_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    kind: str
    object: str
    detail: str
    def __init__(self, kind: _Optional[str] = ..., object: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class CreateRepoRequest(_message.Message):
    __slots__ = ("name", "default_stream", "description", "idempotency_key")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_STREAM_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    name: str
    default_stream: str
    description: str
    idempotency_key: str
    def __init__(self, name: _Optional[str] = ..., default_stream: _Optional[str] = ..., description: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ListReposRequest(_message.Message):
    __slots__ = ("prefix", "page_size", "page_token")
    PREFIX_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    prefix: str
    page_size: int
    page_token: str
    def __init__(self, prefix: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListReposResponse(_message.Message):
    __slots__ = ("repos", "next_page_token")
    REPOS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repos: _containers.RepeatedCompositeFieldContainer[Repo]
    next_page_token: str
    def __init__(self, repos: _Optional[_Iterable[_Union[Repo, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class ConfigureRepoRequest(_message.Message):
    __slots__ = ("repo", "description", "quota")
    REPO_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    QUOTA_FIELD_NUMBER: _ClassVar[int]
    repo: str
    description: str
    quota: Quota
    def __init__(self, repo: _Optional[str] = ..., description: _Optional[str] = ..., quota: _Optional[_Union[Quota, _Mapping]] = ...) -> None: ...

class UploadRequest(_message.Message):
    __slots__ = ("repo", "chunk")
    REPO_FIELD_NUMBER: _ClassVar[int]
    CHUNK_FIELD_NUMBER: _ClassVar[int]
    repo: str
    chunk: ObjectChunk
    def __init__(self, repo: _Optional[str] = ..., chunk: _Optional[_Union[ObjectChunk, _Mapping]] = ...) -> None: ...

class UploadResponse(_message.Message):
    __slots__ = ("stored", "already_present", "bytes")
    STORED_FIELD_NUMBER: _ClassVar[int]
    ALREADY_PRESENT_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    stored: _containers.RepeatedScalarFieldContainer[str]
    already_present: _containers.RepeatedScalarFieldContainer[str]
    bytes: int
    def __init__(self, stored: _Optional[_Iterable[str]] = ..., already_present: _Optional[_Iterable[str]] = ..., bytes: _Optional[int] = ...) -> None: ...

class GetObjectRequest(_message.Message):
    __slots__ = ("repo", "object_id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    OBJECT_ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    object_id: str
    def __init__(self, repo: _Optional[str] = ..., object_id: _Optional[str] = ...) -> None: ...

class MissingRequest(_message.Message):
    __slots__ = ("repo", "object_ids")
    REPO_FIELD_NUMBER: _ClassVar[int]
    OBJECT_IDS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    object_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, repo: _Optional[str] = ..., object_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class MissingResponse(_message.Message):
    __slots__ = ("missing",)
    MISSING_FIELD_NUMBER: _ClassVar[int]
    missing: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, missing: _Optional[_Iterable[str]] = ...) -> None: ...

class VerifyRequest(_message.Message):
    __slots__ = ("repo", "object_ids")
    REPO_FIELD_NUMBER: _ClassVar[int]
    OBJECT_IDS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    object_ids: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, repo: _Optional[str] = ..., object_ids: _Optional[_Iterable[str]] = ...) -> None: ...

class VerifyResponse(_message.Message):
    __slots__ = ("objects",)
    OBJECTS_FIELD_NUMBER: _ClassVar[int]
    objects: _containers.RepeatedCompositeFieldContainer[ObjectStatus]
    def __init__(self, objects: _Optional[_Iterable[_Union[ObjectStatus, _Mapping]]] = ...) -> None: ...

class PublishRequest(_message.Message):
    __slots__ = ("repo", "head", "idempotency_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    head: str
    idempotency_key: str
    def __init__(self, repo: _Optional[str] = ..., head: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class GetOperationRequest(_message.Message):
    __slots__ = ("repo", "operation_id", "idempotency_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    OPERATION_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    operation_id: str
    idempotency_key: str
    def __init__(self, repo: _Optional[str] = ..., operation_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class GetChangesetRequest(_message.Message):
    __slots__ = ("repo", "rev", "include_ops")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_OPS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    include_ops: bool
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., include_ops: _Optional[bool] = ...) -> None: ...

class LogRequest(_message.Message):
    __slots__ = ("repo", "rev", "path", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    path: str
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., path: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class LogResponse(_message.Message):
    __slots__ = ("changesets", "next_page_token")
    CHANGESETS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    changesets: _containers.RepeatedCompositeFieldContainer[Changeset]
    next_page_token: str
    def __init__(self, changesets: _Optional[_Iterable[_Union[Changeset, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class BlameRequest(_message.Message):
    __slots__ = ("repo", "rev", "path", "first_line", "last_line", "max_commits")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    FIRST_LINE_FIELD_NUMBER: _ClassVar[int]
    LAST_LINE_FIELD_NUMBER: _ClassVar[int]
    MAX_COMMITS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    path: str
    first_line: int
    last_line: int
    max_commits: int
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., path: _Optional[str] = ..., first_line: _Optional[int] = ..., last_line: _Optional[int] = ..., max_commits: _Optional[int] = ...) -> None: ...

class BlameResponse(_message.Message):
    __slots__ = ("rev", "path", "lines", "visited", "truncated")
    REV_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    LINES_FIELD_NUMBER: _ClassVar[int]
    VISITED_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    rev: str
    path: str
    lines: _containers.RepeatedCompositeFieldContainer[BlameLine]
    visited: int
    truncated: bool
    def __init__(self, rev: _Optional[str] = ..., path: _Optional[str] = ..., lines: _Optional[_Iterable[_Union[BlameLine, _Mapping]]] = ..., visited: _Optional[int] = ..., truncated: _Optional[bool] = ...) -> None: ...

class AncestorsRequest(_message.Message):
    __slots__ = ("repo", "want", "have", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    WANT_FIELD_NUMBER: _ClassVar[int]
    HAVE_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    want: _containers.RepeatedScalarFieldContainer[str]
    have: _containers.RepeatedScalarFieldContainer[str]
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., want: _Optional[_Iterable[str]] = ..., have: _Optional[_Iterable[str]] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class AncestorsResponse(_message.Message):
    __slots__ = ("changeset_ids", "next_page_token")
    CHANGESET_IDS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    changeset_ids: _containers.RepeatedScalarFieldContainer[str]
    next_page_token: str
    def __init__(self, changeset_ids: _Optional[_Iterable[str]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class MergeBaseRequest(_message.Message):
    __slots__ = ("repo", "a", "b")
    REPO_FIELD_NUMBER: _ClassVar[int]
    A_FIELD_NUMBER: _ClassVar[int]
    B_FIELD_NUMBER: _ClassVar[int]
    repo: str
    a: str
    b: str
    def __init__(self, repo: _Optional[str] = ..., a: _Optional[str] = ..., b: _Optional[str] = ...) -> None: ...

class MergeBaseResponse(_message.Message):
    __slots__ = ("bases",)
    BASES_FIELD_NUMBER: _ClassVar[int]
    bases: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, bases: _Optional[_Iterable[str]] = ...) -> None: ...

class ResolveRevRequest(_message.Message):
    __slots__ = ("repo", "rev")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ...) -> None: ...

class ResolveRevResponse(_message.Message):
    __slots__ = ("changeset_id",)
    CHANGESET_ID_FIELD_NUMBER: _ClassVar[int]
    changeset_id: str
    def __init__(self, changeset_id: _Optional[str] = ...) -> None: ...

class GetTreeRequest(_message.Message):
    __slots__ = ("repo", "rev", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ResolvePathRequest(_message.Message):
    __slots__ = ("repo", "rev", "path")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    path: str
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., path: _Optional[str] = ...) -> None: ...

class ResolvePathResponse(_message.Message):
    __slots__ = ("kind", "entry")
    KIND_FIELD_NUMBER: _ClassVar[int]
    ENTRY_FIELD_NUMBER: _ClassVar[int]
    kind: str
    entry: TreeEntry
    def __init__(self, kind: _Optional[str] = ..., entry: _Optional[_Union[TreeEntry, _Mapping]] = ...) -> None: ...

class ListDirectoryRequest(_message.Message):
    __slots__ = ("repo", "rev", "path", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    rev: str
    path: str
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., rev: _Optional[str] = ..., path: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListDirectoryResponse(_message.Message):
    __slots__ = ("entries", "tree_id", "next_page_token")
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[DirEntry]
    tree_id: str
    next_page_token: str
    def __init__(self, entries: _Optional[_Iterable[_Union[DirEntry, _Mapping]]] = ..., tree_id: _Optional[str] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetFileRequest(_message.Message):
    __slots__ = ("repo", "path", "rev")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    repo: str
    path: str
    rev: str
    def __init__(self, repo: _Optional[str] = ..., path: _Optional[str] = ..., rev: _Optional[str] = ...) -> None: ...

class DiffRequest(_message.Message):
    __slots__ = ("repo", "to", "paths", "context", "start", "most_files", "find_renames")
    REPO_FIELD_NUMBER: _ClassVar[int]
    FROM_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    CONTEXT_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    MOST_FILES_FIELD_NUMBER: _ClassVar[int]
    FIND_RENAMES_FIELD_NUMBER: _ClassVar[int]
    repo: str
    to: str
    paths: _containers.RepeatedScalarFieldContainer[str]
    context: int
    start: str
    most_files: int
    find_renames: bool
    def __init__(self, repo: _Optional[str] = ..., to: _Optional[str] = ..., paths: _Optional[_Iterable[str]] = ..., context: _Optional[int] = ..., start: _Optional[str] = ..., most_files: _Optional[int] = ..., find_renames: _Optional[bool] = ..., **kwargs) -> None: ...

class DiffResponse(_message.Message):
    __slots__ = ("files", "truncated", "next_start")
    FILES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    NEXT_START_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[FileDiff]
    truncated: bool
    next_start: str
    def __init__(self, files: _Optional[_Iterable[_Union[FileDiff, _Mapping]]] = ..., truncated: _Optional[bool] = ..., next_start: _Optional[str] = ...) -> None: ...

class ListStreamsResponse(_message.Message):
    __slots__ = ("streams",)
    STREAMS_FIELD_NUMBER: _ClassVar[int]
    streams: _containers.RepeatedCompositeFieldContainer[Stream]
    def __init__(self, streams: _Optional[_Iterable[_Union[Stream, _Mapping]]] = ...) -> None: ...

class CreateStreamRequest(_message.Message):
    __slots__ = ("repo", "name", "from_rev")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    FROM_REV_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    from_rev: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., from_rev: _Optional[str] = ...) -> None: ...

class ReadHeadRequest(_message.Message):
    __slots__ = ("repo", "stream", "wait_version_gt", "wait_ms")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    WAIT_VERSION_GT_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    wait_version_gt: int
    wait_ms: int
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., wait_version_gt: _Optional[int] = ..., wait_ms: _Optional[int] = ...) -> None: ...

class CompareAndSwapRequest(_message.Message):
    __slots__ = ("repo", "stream", "expected_version", "expected_head", "new_head", "reason", "force")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    NEW_HEAD_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FORCE_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    expected_version: int
    expected_head: str
    new_head: str
    reason: str
    force: bool
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., expected_version: _Optional[int] = ..., expected_head: _Optional[str] = ..., new_head: _Optional[str] = ..., reason: _Optional[str] = ..., force: _Optional[bool] = ...) -> None: ...

class ReflogRequest(_message.Message):
    __slots__ = ("repo", "stream", "limit")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    limit: int
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., limit: _Optional[int] = ...) -> None: ...

class ReflogResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[ReflogEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[ReflogEntry, _Mapping]]] = ...) -> None: ...

class WorkspaceRequest(_message.Message):
    __slots__ = ("repo", "name")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class CreateWorkspaceRequest(_message.Message):
    __slots__ = ("repo", "name", "stream", "from_rev")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    FROM_REV_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    stream: str
    from_rev: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., stream: _Optional[str] = ..., from_rev: _Optional[str] = ...) -> None: ...

class ListWorkspacesResponse(_message.Message):
    __slots__ = ("workspaces",)
    WORKSPACES_FIELD_NUMBER: _ClassVar[int]
    workspaces: _containers.RepeatedCompositeFieldContainer[Workspace]
    def __init__(self, workspaces: _Optional[_Iterable[_Union[Workspace, _Mapping]]] = ...) -> None: ...

class ModifyWorkspaceRequest(_message.Message):
    __slots__ = ("repo", "name", "changes", "message", "expected_head")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    changes: _containers.RepeatedCompositeFieldContainer[FileChange]
    message: str
    expected_head: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., changes: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ..., message: _Optional[str] = ..., expected_head: _Optional[str] = ...) -> None: ...

class SyncWorkspaceRequest(_message.Message):
    __slots__ = ("repo", "name", "resolutions")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    RESOLUTIONS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    resolutions: _containers.RepeatedCompositeFieldContainer[FileChange]
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., resolutions: _Optional[_Iterable[_Union[FileChange, _Mapping]]] = ...) -> None: ...

class SyncWorkspaceResponse(_message.Message):
    __slots__ = ("status", "head", "conflicts")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    status: str
    head: str
    conflicts: _containers.RepeatedCompositeFieldContainer[Conflict]
    def __init__(self, status: _Optional[str] = ..., head: _Optional[str] = ..., conflicts: _Optional[_Iterable[_Union[Conflict, _Mapping]]] = ...) -> None: ...

class ProposalRequest(_message.Message):
    __slots__ = ("repo", "id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    id: str
    def __init__(self, repo: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class CreateProposalRequest(_message.Message):
    __slots__ = ("repo", "stream", "head", "title", "description", "task_id", "idempotency_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    head: str
    title: str
    description: str
    task_id: str
    idempotency_key: str
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., head: _Optional[str] = ..., title: _Optional[str] = ..., description: _Optional[str] = ..., task_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ListProposalsRequest(_message.Message):
    __slots__ = ("repo", "state", "stream", "author", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    AUTHOR_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    state: str
    stream: str
    author: str
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., state: _Optional[str] = ..., stream: _Optional[str] = ..., author: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListProposalsResponse(_message.Message):
    __slots__ = ("proposals", "next_page_token")
    PROPOSALS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    proposals: _containers.RepeatedCompositeFieldContainer[Proposal]
    next_page_token: str
    def __init__(self, proposals: _Optional[_Iterable[_Union[Proposal, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class GetProposalResponse(_message.Message):
    __slots__ = ("proposal", "reviews")
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    REVIEWS_FIELD_NUMBER: _ClassVar[int]
    proposal: Proposal
    reviews: _containers.RepeatedCompositeFieldContainer[Review]
    def __init__(self, proposal: _Optional[_Union[Proposal, _Mapping]] = ..., reviews: _Optional[_Iterable[_Union[Review, _Mapping]]] = ...) -> None: ...

class ForkPointResponse(_message.Message):
    __slots__ = ("base", "head")
    BASE_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    base: str
    head: str
    def __init__(self, base: _Optional[str] = ..., head: _Optional[str] = ...) -> None: ...

class UpdateProposalRequest(_message.Message):
    __slots__ = ("repo", "id", "new_head")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NEW_HEAD_FIELD_NUMBER: _ClassVar[int]
    repo: str
    id: str
    new_head: str
    def __init__(self, repo: _Optional[str] = ..., id: _Optional[str] = ..., new_head: _Optional[str] = ...) -> None: ...

class ReviewProposalRequest(_message.Message):
    __slots__ = ("repo", "id", "decision", "body", "expected_head")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    DECISION_FIELD_NUMBER: _ClassVar[int]
    BODY_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    repo: str
    id: str
    decision: str
    body: str
    expected_head: str
    def __init__(self, repo: _Optional[str] = ..., id: _Optional[str] = ..., decision: _Optional[str] = ..., body: _Optional[str] = ..., expected_head: _Optional[str] = ...) -> None: ...

class PrepareRequest(_message.Message):
    __slots__ = ("repo", "proposal", "enqueue_validations")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    ENQUEUE_VALIDATIONS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    enqueue_validations: bool
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., enqueue_validations: _Optional[bool] = ...) -> None: ...

class ValidationRequest(_message.Message):
    __slots__ = ("repo", "proposal", "checks")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    CHECKS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    checks: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., checks: _Optional[_Iterable[str]] = ...) -> None: ...

class ValidationResponse(_message.Message):
    __slots__ = ("jobs",)
    JOBS_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ...) -> None: ...

class IntegrateRequest(_message.Message):
    __slots__ = ("repo", "proposal", "fencing_tokens", "idempotency_key", "expected_head")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    fencing_tokens: _containers.RepeatedScalarFieldContainer[int]
    idempotency_key: str
    expected_head: str
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., fencing_tokens: _Optional[_Iterable[int]] = ..., idempotency_key: _Optional[str] = ..., expected_head: _Optional[str] = ...) -> None: ...

class SubmitAttestationRequest(_message.Message):
    __slots__ = ("repo", "attestation")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ATTESTATION_FIELD_NUMBER: _ClassVar[int]
    repo: str
    attestation: Attestation
    def __init__(self, repo: _Optional[str] = ..., attestation: _Optional[_Union[Attestation, _Mapping]] = ...) -> None: ...

class SubmitAttestationResponse(_message.Message):
    __slots__ = ("accepted",)
    ACCEPTED_FIELD_NUMBER: _ClassVar[int]
    accepted: bool
    def __init__(self, accepted: _Optional[bool] = ...) -> None: ...

class ListAttestationsRequest(_message.Message):
    __slots__ = ("repo", "tree_id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    TREE_ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    tree_id: str
    def __init__(self, repo: _Optional[str] = ..., tree_id: _Optional[str] = ...) -> None: ...

class ListAttestationsResponse(_message.Message):
    __slots__ = ("attestations",)
    ATTESTATIONS_FIELD_NUMBER: _ClassVar[int]
    attestations: _containers.RepeatedCompositeFieldContainer[Attestation]
    def __init__(self, attestations: _Optional[_Iterable[_Union[Attestation, _Mapping]]] = ...) -> None: ...

class EnqueueRequest(_message.Message):
    __slots__ = ("repo", "proposal", "fencing_tokens", "expected_head", "finishes_task")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKENS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    FINISHES_TASK_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    fencing_tokens: _containers.RepeatedScalarFieldContainer[int]
    expected_head: str
    finishes_task: bool
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., fencing_tokens: _Optional[_Iterable[int]] = ..., expected_head: _Optional[str] = ..., finishes_task: _Optional[bool] = ...) -> None: ...

class RunQueueRequest(_message.Message):
    __slots__ = ("repo", "stream", "keep_waiting")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    KEEP_WAITING_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    keep_waiting: bool
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., keep_waiting: _Optional[bool] = ...) -> None: ...

class RecheckRequest(_message.Message):
    __slots__ = ("repo", "proposal", "check", "reason", "expected_head")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    CHECK_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_HEAD_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    check: str
    reason: str
    expected_head: str
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., check: _Optional[str] = ..., reason: _Optional[str] = ..., expected_head: _Optional[str] = ...) -> None: ...

class RecheckResponse(_message.Message):
    __slots__ = ("voided", "job")
    VOIDED_FIELD_NUMBER: _ClassVar[int]
    JOB_FIELD_NUMBER: _ClassVar[int]
    voided: _containers.RepeatedScalarFieldContainer[str]
    job: Job
    def __init__(self, voided: _Optional[_Iterable[str]] = ..., job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class StreamRequest(_message.Message):
    __slots__ = ("repo", "stream")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ...) -> None: ...

class ListQueueResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[QueueEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[QueueEntry, _Mapping]]] = ...) -> None: ...

class RunQueueResponse(_message.Message):
    __slots__ = ("processed", "stopped_at", "waiting")
    PROCESSED_FIELD_NUMBER: _ClassVar[int]
    STOPPED_AT_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    processed: _containers.RepeatedCompositeFieldContainer[QueueEntry]
    stopped_at: str
    waiting: _containers.RepeatedCompositeFieldContainer[QueueEntry]
    def __init__(self, processed: _Optional[_Iterable[_Union[QueueEntry, _Mapping]]] = ..., stopped_at: _Optional[str] = ..., waiting: _Optional[_Iterable[_Union[QueueEntry, _Mapping]]] = ...) -> None: ...

class SubscribeRequest(_message.Message):
    __slots__ = ("repo", "topics", "after_seq", "heartbeat_ms")
    REPO_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    AFTER_SEQ_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_MS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    topics: str
    after_seq: int
    heartbeat_ms: int
    def __init__(self, repo: _Optional[str] = ..., topics: _Optional[str] = ..., after_seq: _Optional[int] = ..., heartbeat_ms: _Optional[int] = ...) -> None: ...

class ReplayRequest(_message.Message):
    __slots__ = ("repo", "topics", "after_seq", "limit")
    REPO_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    AFTER_SEQ_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    repo: str
    topics: str
    after_seq: int
    limit: int
    def __init__(self, repo: _Optional[str] = ..., topics: _Optional[str] = ..., after_seq: _Optional[int] = ..., limit: _Optional[int] = ...) -> None: ...

class ReplayResponse(_message.Message):
    __slots__ = ("events", "latest_seq")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    LATEST_SEQ_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[Event]
    latest_seq: int
    def __init__(self, events: _Optional[_Iterable[_Union[Event, _Mapping]]] = ..., latest_seq: _Optional[int] = ...) -> None: ...

class SetPolicyRequest(_message.Message):
    __slots__ = ("repo", "stream", "document", "expected_version")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STREAM_FIELD_NUMBER: _ClassVar[int]
    DOCUMENT_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_VERSION_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stream: str
    document: str
    expected_version: int
    def __init__(self, repo: _Optional[str] = ..., stream: _Optional[str] = ..., document: _Optional[str] = ..., expected_version: _Optional[int] = ...) -> None: ...

class PolicyHistoryResponse(_message.Message):
    __slots__ = ("versions",)
    VERSIONS_FIELD_NUMBER: _ClassVar[int]
    versions: _containers.RepeatedCompositeFieldContainer[PolicyVersion]
    def __init__(self, versions: _Optional[_Iterable[_Union[PolicyVersion, _Mapping]]] = ...) -> None: ...

class PinRequest(_message.Message):
    __slots__ = ("repo", "name", "rev", "reason")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    REV_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    rev: str
    reason: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., rev: _Optional[str] = ..., reason: _Optional[str] = ...) -> None: ...

class ListPinsResponse(_message.Message):
    __slots__ = ("pins",)
    PINS_FIELD_NUMBER: _ClassVar[int]
    pins: _containers.RepeatedCompositeFieldContainer[Pin]
    def __init__(self, pins: _Optional[_Iterable[_Union[Pin, _Mapping]]] = ...) -> None: ...

class UnpinRequest(_message.Message):
    __slots__ = ("repo", "name")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ListAuditRequest(_message.Message):
    __slots__ = ("repo", "contains", "limit", "before_seq")
    REPO_FIELD_NUMBER: _ClassVar[int]
    CONTAINS_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    BEFORE_SEQ_FIELD_NUMBER: _ClassVar[int]
    repo: str
    contains: str
    limit: int
    before_seq: int
    def __init__(self, repo: _Optional[str] = ..., contains: _Optional[str] = ..., limit: _Optional[int] = ..., before_seq: _Optional[int] = ...) -> None: ...

class ListAuditResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[AuditEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[AuditEntry, _Mapping]]] = ...) -> None: ...

class VerifyAuditResponse(_message.Message):
    __slots__ = ("ok", "entries", "detail")
    OK_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    ok: bool
    entries: int
    detail: str
    def __init__(self, ok: _Optional[bool] = ..., entries: _Optional[int] = ..., detail: _Optional[str] = ...) -> None: ...

class GcRequest(_message.Message):
    __slots__ = ("repo", "dry_run", "grace_ms", "reflog_retention_ms")
    REPO_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    GRACE_MS_FIELD_NUMBER: _ClassVar[int]
    REFLOG_RETENTION_MS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    dry_run: bool
    grace_ms: int
    reflog_retention_ms: int
    def __init__(self, repo: _Optional[str] = ..., dry_run: _Optional[bool] = ..., grace_ms: _Optional[int] = ..., reflog_retention_ms: _Optional[int] = ...) -> None: ...

class GcResponse(_message.Message):
    __slots__ = ("dry_run", "reachable_changesets", "reachable_blobs", "scanned", "deleted", "bytes", "kept_young", "kept_staged")
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_CHANGESETS_FIELD_NUMBER: _ClassVar[int]
    REACHABLE_BLOBS_FIELD_NUMBER: _ClassVar[int]
    SCANNED_FIELD_NUMBER: _ClassVar[int]
    DELETED_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    KEPT_YOUNG_FIELD_NUMBER: _ClassVar[int]
    KEPT_STAGED_FIELD_NUMBER: _ClassVar[int]
    dry_run: bool
    reachable_changesets: int
    reachable_blobs: int
    scanned: int
    deleted: int
    bytes: int
    kept_young: int
    kept_staged: int
    def __init__(self, dry_run: _Optional[bool] = ..., reachable_changesets: _Optional[int] = ..., reachable_blobs: _Optional[int] = ..., scanned: _Optional[int] = ..., deleted: _Optional[int] = ..., bytes: _Optional[int] = ..., kept_young: _Optional[int] = ..., kept_staged: _Optional[int] = ...) -> None: ...

class FsckResponse(_message.Message):
    __slots__ = ("ok", "issues", "objects_checked")
    OK_FIELD_NUMBER: _ClassVar[int]
    ISSUES_FIELD_NUMBER: _ClassVar[int]
    OBJECTS_CHECKED_FIELD_NUMBER: _ClassVar[int]
    ok: bool
    issues: _containers.RepeatedCompositeFieldContainer[FsckIssue]
    objects_checked: int
    def __init__(self, ok: _Optional[bool] = ..., issues: _Optional[_Iterable[_Union[FsckIssue, _Mapping]]] = ..., objects_checked: _Optional[int] = ...) -> None: ...

class Agent(_message.Message):
    __slots__ = ("name", "identity", "public_key", "role", "created_at_ms", "disabled")
    NAME_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    DISABLED_FIELD_NUMBER: _ClassVar[int]
    name: str
    identity: str
    public_key: str
    role: str
    created_at_ms: int
    disabled: bool
    def __init__(self, name: _Optional[str] = ..., identity: _Optional[str] = ..., public_key: _Optional[str] = ..., role: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., disabled: _Optional[bool] = ...) -> None: ...

class RegisterAgentRequest(_message.Message):
    __slots__ = ("repo", "name", "public_key", "role", "replace")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    public_key: str
    role: str
    replace: bool
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., public_key: _Optional[str] = ..., role: _Optional[str] = ..., replace: _Optional[bool] = ...) -> None: ...

class ListAgentsResponse(_message.Message):
    __slots__ = ("agents",)
    AGENTS_FIELD_NUMBER: _ClassVar[int]
    agents: _containers.RepeatedCompositeFieldContainer[Agent]
    def __init__(self, agents: _Optional[_Iterable[_Union[Agent, _Mapping]]] = ...) -> None: ...

class RegisterOwnAgentRequest(_message.Message):
    __slots__ = ("repo", "name", "public_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    name: str
    public_key: str
    def __init__(self, repo: _Optional[str] = ..., name: _Optional[str] = ..., public_key: _Optional[str] = ...) -> None: ...

class OwnAgent(_message.Message):
    __slots__ = ("agent", "token", "expires_at_ms")
    AGENT_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_MS_FIELD_NUMBER: _ClassVar[int]
    agent: Agent
    token: str
    expires_at_ms: int
    def __init__(self, agent: _Optional[_Union[Agent, _Mapping]] = ..., token: _Optional[str] = ..., expires_at_ms: _Optional[int] = ...) -> None: ...

class Run(_message.Message):
    __slots__ = ("run_id", "agent", "identity", "task_id", "started_at_ms", "finished_at_ms", "status", "last_heartbeat_ms", "summary")
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    IDENTITY_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    STARTED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    FINISHED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    LAST_HEARTBEAT_MS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    run_id: str
    agent: str
    identity: str
    task_id: str
    started_at_ms: int
    finished_at_ms: int
    status: str
    last_heartbeat_ms: int
    summary: str
    def __init__(self, run_id: _Optional[str] = ..., agent: _Optional[str] = ..., identity: _Optional[str] = ..., task_id: _Optional[str] = ..., started_at_ms: _Optional[int] = ..., finished_at_ms: _Optional[int] = ..., status: _Optional[str] = ..., last_heartbeat_ms: _Optional[int] = ..., summary: _Optional[str] = ...) -> None: ...

class StartRunRequest(_message.Message):
    __slots__ = ("repo", "agent", "task_id", "idempotency_key", "take_over")
    REPO_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    TAKE_OVER_FIELD_NUMBER: _ClassVar[int]
    repo: str
    agent: str
    task_id: str
    idempotency_key: str
    take_over: bool
    def __init__(self, repo: _Optional[str] = ..., agent: _Optional[str] = ..., task_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ..., take_over: _Optional[bool] = ...) -> None: ...

class ListRunsRequest(_message.Message):
    __slots__ = ("repo", "agent", "active_only", "limit")
    REPO_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_ONLY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    repo: str
    agent: str
    active_only: bool
    limit: int
    def __init__(self, repo: _Optional[str] = ..., agent: _Optional[str] = ..., active_only: _Optional[bool] = ..., limit: _Optional[int] = ...) -> None: ...

class ListRunsResponse(_message.Message):
    __slots__ = ("runs",)
    RUNS_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ...) -> None: ...

class RunRequest(_message.Message):
    __slots__ = ("repo", "run_id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    run_id: str
    def __init__(self, repo: _Optional[str] = ..., run_id: _Optional[str] = ...) -> None: ...

class HeartbeatResponse(_message.Message):
    __slots__ = ("server_time_ms",)
    SERVER_TIME_MS_FIELD_NUMBER: _ClassVar[int]
    server_time_ms: int
    def __init__(self, server_time_ms: _Optional[int] = ...) -> None: ...

class CompleteRunRequest(_message.Message):
    __slots__ = ("repo", "run_id", "status", "summary", "give_back_task")
    REPO_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    GIVE_BACK_TASK_FIELD_NUMBER: _ClassVar[int]
    repo: str
    run_id: str
    status: str
    summary: str
    give_back_task: bool
    def __init__(self, repo: _Optional[str] = ..., run_id: _Optional[str] = ..., status: _Optional[str] = ..., summary: _Optional[str] = ..., give_back_task: _Optional[bool] = ...) -> None: ...

class ReapRunsRequest(_message.Message):
    __slots__ = ("repo", "stale_after_ms", "dry_run")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STALE_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    stale_after_ms: int
    dry_run: bool
    def __init__(self, repo: _Optional[str] = ..., stale_after_ms: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class ReapRunsResponse(_message.Message):
    __slots__ = ("runs", "released_leases", "revoked_credentials", "dry_run")
    RUNS_FIELD_NUMBER: _ClassVar[int]
    RELEASED_LEASES_FIELD_NUMBER: _ClassVar[int]
    REVOKED_CREDENTIALS_FIELD_NUMBER: _ClassVar[int]
    DRY_RUN_FIELD_NUMBER: _ClassVar[int]
    runs: _containers.RepeatedCompositeFieldContainer[Run]
    released_leases: _containers.RepeatedScalarFieldContainer[str]
    revoked_credentials: int
    dry_run: bool
    def __init__(self, runs: _Optional[_Iterable[_Union[Run, _Mapping]]] = ..., released_leases: _Optional[_Iterable[str]] = ..., revoked_credentials: _Optional[int] = ..., dry_run: _Optional[bool] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("id", "title", "description", "owner", "state", "scope", "created_by", "created_at_ms", "updated_at_ms", "depends_on", "ready")
    ID_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    UPDATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    DEPENDS_ON_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    id: str
    title: str
    description: str
    owner: str
    state: str
    scope: _containers.RepeatedScalarFieldContainer[str]
    created_by: str
    created_at_ms: int
    updated_at_ms: int
    depends_on: _containers.RepeatedScalarFieldContainer[str]
    ready: bool
    def __init__(self, id: _Optional[str] = ..., title: _Optional[str] = ..., description: _Optional[str] = ..., owner: _Optional[str] = ..., state: _Optional[str] = ..., scope: _Optional[_Iterable[str]] = ..., created_by: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., updated_at_ms: _Optional[int] = ..., depends_on: _Optional[_Iterable[str]] = ..., ready: _Optional[bool] = ...) -> None: ...

class CreateTaskRequest(_message.Message):
    __slots__ = ("repo", "title", "description", "scope", "depends_on", "idempotency_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    TITLE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    DEPENDS_ON_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    title: str
    description: str
    scope: _containers.RepeatedScalarFieldContainer[str]
    depends_on: _containers.RepeatedScalarFieldContainer[str]
    idempotency_key: str
    def __init__(self, repo: _Optional[str] = ..., title: _Optional[str] = ..., description: _Optional[str] = ..., scope: _Optional[_Iterable[str]] = ..., depends_on: _Optional[_Iterable[str]] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class ListTasksRequest(_message.Message):
    __slots__ = ("repo", "state", "ready_only", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    READY_ONLY_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    state: str
    ready_only: bool
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., state: _Optional[str] = ..., ready_only: _Optional[bool] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ListTasksResponse(_message.Message):
    __slots__ = ("tasks", "next_page_token")
    TASKS_FIELD_NUMBER: _ClassVar[int]
    NEXT_PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    next_page_token: str
    def __init__(self, tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., next_page_token: _Optional[str] = ...) -> None: ...

class TaskRequest(_message.Message):
    __slots__ = ("repo", "id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    id: str
    def __init__(self, repo: _Optional[str] = ..., id: _Optional[str] = ...) -> None: ...

class AddDependencyRequest(_message.Message):
    __slots__ = ("repo", "task", "depends_on")
    REPO_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    DEPENDS_ON_FIELD_NUMBER: _ClassVar[int]
    repo: str
    task: str
    depends_on: str
    def __init__(self, repo: _Optional[str] = ..., task: _Optional[str] = ..., depends_on: _Optional[str] = ...) -> None: ...

class FinishTaskRequest(_message.Message):
    __slots__ = ("repo", "id", "state")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    repo: str
    id: str
    state: str
    def __init__(self, repo: _Optional[str] = ..., id: _Optional[str] = ..., state: _Optional[str] = ...) -> None: ...

class Lease(_message.Message):
    __slots__ = ("id", "scope", "holder", "exclusive", "fencing_token", "acquired_at_ms", "expires_at_ms", "released_at_ms", "task_id", "end_reason")
    ID_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    HOLDER_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKEN_FIELD_NUMBER: _ClassVar[int]
    ACQUIRED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_AT_MS_FIELD_NUMBER: _ClassVar[int]
    RELEASED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    END_REASON_FIELD_NUMBER: _ClassVar[int]
    id: str
    scope: str
    holder: str
    exclusive: bool
    fencing_token: int
    acquired_at_ms: int
    expires_at_ms: int
    released_at_ms: int
    task_id: str
    end_reason: str
    def __init__(self, id: _Optional[str] = ..., scope: _Optional[str] = ..., holder: _Optional[str] = ..., exclusive: _Optional[bool] = ..., fencing_token: _Optional[int] = ..., acquired_at_ms: _Optional[int] = ..., expires_at_ms: _Optional[int] = ..., released_at_ms: _Optional[int] = ..., task_id: _Optional[str] = ..., end_reason: _Optional[str] = ...) -> None: ...

class AcquireLeaseRequest(_message.Message):
    __slots__ = ("repo", "scope", "exclusive", "ttl_ms", "task_id", "idempotency_key")
    REPO_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    IDEMPOTENCY_KEY_FIELD_NUMBER: _ClassVar[int]
    repo: str
    scope: str
    exclusive: bool
    ttl_ms: int
    task_id: str
    idempotency_key: str
    def __init__(self, repo: _Optional[str] = ..., scope: _Optional[str] = ..., exclusive: _Optional[bool] = ..., ttl_ms: _Optional[int] = ..., task_id: _Optional[str] = ..., idempotency_key: _Optional[str] = ...) -> None: ...

class AcquireLeaseResponse(_message.Message):
    __slots__ = ("lease", "overlapping")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    OVERLAPPING_FIELD_NUMBER: _ClassVar[int]
    lease: Lease
    overlapping: _containers.RepeatedCompositeFieldContainer[Lease]
    def __init__(self, lease: _Optional[_Union[Lease, _Mapping]] = ..., overlapping: _Optional[_Iterable[_Union[Lease, _Mapping]]] = ...) -> None: ...

class ListLeasesRequest(_message.Message):
    __slots__ = ("repo", "active_only", "limit")
    REPO_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_ONLY_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    repo: str
    active_only: bool
    limit: int
    def __init__(self, repo: _Optional[str] = ..., active_only: _Optional[bool] = ..., limit: _Optional[int] = ...) -> None: ...

class ListLeasesResponse(_message.Message):
    __slots__ = ("leases", "truncated")
    LEASES_FIELD_NUMBER: _ClassVar[int]
    TRUNCATED_FIELD_NUMBER: _ClassVar[int]
    leases: _containers.RepeatedCompositeFieldContainer[Lease]
    truncated: bool
    def __init__(self, leases: _Optional[_Iterable[_Union[Lease, _Mapping]]] = ..., truncated: _Optional[bool] = ...) -> None: ...

class ExtendLeaseRequest(_message.Message):
    __slots__ = ("repo", "lease_id", "ttl_ms")
    REPO_FIELD_NUMBER: _ClassVar[int]
    LEASE_ID_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    lease_id: str
    ttl_ms: int
    def __init__(self, repo: _Optional[str] = ..., lease_id: _Optional[str] = ..., ttl_ms: _Optional[int] = ...) -> None: ...

class LeaseRequest(_message.Message):
    __slots__ = ("repo", "lease_id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    LEASE_ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    lease_id: str
    def __init__(self, repo: _Optional[str] = ..., lease_id: _Optional[str] = ...) -> None: ...

class ProvenanceRecord(_message.Message):
    __slots__ = ("changeset", "agent", "run_id", "task_id", "model", "prompt_digest", "parameters", "checks_run", "inputs", "rationale", "created_at_ms")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    CHANGESET_FIELD_NUMBER: _ClassVar[int]
    AGENT_FIELD_NUMBER: _ClassVar[int]
    RUN_ID_FIELD_NUMBER: _ClassVar[int]
    TASK_ID_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    PROMPT_DIGEST_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    CHECKS_RUN_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    RATIONALE_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    changeset: str
    agent: str
    run_id: str
    task_id: str
    model: str
    prompt_digest: str
    parameters: _containers.ScalarMap[str, str]
    checks_run: _containers.RepeatedScalarFieldContainer[str]
    inputs: _containers.RepeatedScalarFieldContainer[str]
    rationale: str
    created_at_ms: int
    def __init__(self, changeset: _Optional[str] = ..., agent: _Optional[str] = ..., run_id: _Optional[str] = ..., task_id: _Optional[str] = ..., model: _Optional[str] = ..., prompt_digest: _Optional[str] = ..., parameters: _Optional[_Mapping[str, str]] = ..., checks_run: _Optional[_Iterable[str]] = ..., inputs: _Optional[_Iterable[str]] = ..., rationale: _Optional[str] = ..., created_at_ms: _Optional[int] = ...) -> None: ...

class ProvenanceEntry(_message.Message):
    __slots__ = ("id", "record", "public_key", "signature", "verified", "created_at_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    VERIFIED_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    id: int
    record: ProvenanceRecord
    public_key: str
    signature: str
    verified: bool
    created_at_ms: int
    def __init__(self, id: _Optional[int] = ..., record: _Optional[_Union[ProvenanceRecord, _Mapping]] = ..., public_key: _Optional[str] = ..., signature: _Optional[str] = ..., verified: _Optional[bool] = ..., created_at_ms: _Optional[int] = ...) -> None: ...

class SubmitProvenanceRequest(_message.Message):
    __slots__ = ("repo", "record", "signature")
    REPO_FIELD_NUMBER: _ClassVar[int]
    RECORD_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    repo: str
    record: ProvenanceRecord
    signature: str
    def __init__(self, repo: _Optional[str] = ..., record: _Optional[_Union[ProvenanceRecord, _Mapping]] = ..., signature: _Optional[str] = ...) -> None: ...

class ListProvenanceRequest(_message.Message):
    __slots__ = ("repo", "changeset")
    REPO_FIELD_NUMBER: _ClassVar[int]
    CHANGESET_FIELD_NUMBER: _ClassVar[int]
    repo: str
    changeset: str
    def __init__(self, repo: _Optional[str] = ..., changeset: _Optional[str] = ...) -> None: ...

class ListProvenanceResponse(_message.Message):
    __slots__ = ("entries",)
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    entries: _containers.RepeatedCompositeFieldContainer[ProvenanceEntry]
    def __init__(self, entries: _Optional[_Iterable[_Union[ProvenanceEntry, _Mapping]]] = ...) -> None: ...

class ClaimJobRequest(_message.Message):
    __slots__ = ("repo", "kinds", "worker", "lease_ms", "wait_ms")
    REPO_FIELD_NUMBER: _ClassVar[int]
    KINDS_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    LEASE_MS_FIELD_NUMBER: _ClassVar[int]
    WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    repo: str
    kinds: _containers.RepeatedScalarFieldContainer[str]
    worker: str
    lease_ms: int
    wait_ms: int
    def __init__(self, repo: _Optional[str] = ..., kinds: _Optional[_Iterable[str]] = ..., worker: _Optional[str] = ..., lease_ms: _Optional[int] = ..., wait_ms: _Optional[int] = ...) -> None: ...

class ClaimJobResponse(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: Job
    def __init__(self, job: _Optional[_Union[Job, _Mapping]] = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("repo", "state", "limit", "proposal")
    REPO_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    repo: str
    state: str
    limit: int
    proposal: str
    def __init__(self, repo: _Optional[str] = ..., state: _Optional[str] = ..., limit: _Optional[int] = ..., proposal: _Optional[str] = ...) -> None: ...

class ListJobsResponse(_message.Message):
    __slots__ = ("jobs",)
    JOBS_FIELD_NUMBER: _ClassVar[int]
    jobs: _containers.RepeatedCompositeFieldContainer[Job]
    def __init__(self, jobs: _Optional[_Iterable[_Union[Job, _Mapping]]] = ...) -> None: ...

class JobRequest(_message.Message):
    __slots__ = ("repo", "job_id")
    REPO_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    repo: str
    job_id: str
    def __init__(self, repo: _Optional[str] = ..., job_id: _Optional[str] = ...) -> None: ...

class HeartbeatJobRequest(_message.Message):
    __slots__ = ("repo", "job_id", "worker", "lease_ms", "fencing_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    LEASE_MS_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    job_id: str
    worker: str
    lease_ms: int
    fencing_token: int
    def __init__(self, repo: _Optional[str] = ..., job_id: _Optional[str] = ..., worker: _Optional[str] = ..., lease_ms: _Optional[int] = ..., fencing_token: _Optional[int] = ...) -> None: ...

class CompleteJobRequest(_message.Message):
    __slots__ = ("repo", "job_id", "worker", "result_json", "attestation", "stale", "fencing_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    RESULT_JSON_FIELD_NUMBER: _ClassVar[int]
    ATTESTATION_FIELD_NUMBER: _ClassVar[int]
    STALE_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    job_id: str
    worker: str
    result_json: str
    attestation: Attestation
    stale: bool
    fencing_token: int
    def __init__(self, repo: _Optional[str] = ..., job_id: _Optional[str] = ..., worker: _Optional[str] = ..., result_json: _Optional[str] = ..., attestation: _Optional[_Union[Attestation, _Mapping]] = ..., stale: _Optional[bool] = ..., fencing_token: _Optional[int] = ...) -> None: ...

class FailJobRequest(_message.Message):
    __slots__ = ("repo", "job_id", "worker", "error", "retry_after_ms", "fencing_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    WORKER_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    RETRY_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    FENCING_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    job_id: str
    worker: str
    error: str
    retry_after_ms: int
    fencing_token: int
    def __init__(self, repo: _Optional[str] = ..., job_id: _Optional[str] = ..., worker: _Optional[str] = ..., error: _Optional[str] = ..., retry_after_ms: _Optional[int] = ..., fencing_token: _Optional[int] = ...) -> None: ...

class GetCandidateRequest(_message.Message):
    __slots__ = ("repo", "proposal", "expected_tree_id", "page_size", "page_token")
    REPO_FIELD_NUMBER: _ClassVar[int]
    PROPOSAL_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_TREE_ID_FIELD_NUMBER: _ClassVar[int]
    PAGE_SIZE_FIELD_NUMBER: _ClassVar[int]
    PAGE_TOKEN_FIELD_NUMBER: _ClassVar[int]
    repo: str
    proposal: str
    expected_tree_id: str
    page_size: int
    page_token: str
    def __init__(self, repo: _Optional[str] = ..., proposal: _Optional[str] = ..., expected_tree_id: _Optional[str] = ..., page_size: _Optional[int] = ..., page_token: _Optional[str] = ...) -> None: ...

class ServiceKey(_message.Message):
    __slots__ = ("id", "subject", "public_key", "description", "scope", "created_by", "created_at_ms", "revoked_at_ms", "last_used_ms")
    ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    CREATED_BY_FIELD_NUMBER: _ClassVar[int]
    CREATED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    REVOKED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    LAST_USED_MS_FIELD_NUMBER: _ClassVar[int]
    id: str
    subject: str
    public_key: str
    description: str
    scope: Scope
    created_by: str
    created_at_ms: int
    revoked_at_ms: int
    last_used_ms: int
    def __init__(self, id: _Optional[str] = ..., subject: _Optional[str] = ..., public_key: _Optional[str] = ..., description: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ..., created_by: _Optional[str] = ..., created_at_ms: _Optional[int] = ..., revoked_at_ms: _Optional[int] = ..., last_used_ms: _Optional[int] = ...) -> None: ...

class EnrolServiceKeyRequest(_message.Message):
    __slots__ = ("subject", "public_key", "description", "scope")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    SCOPE_FIELD_NUMBER: _ClassVar[int]
    subject: str
    public_key: str
    description: str
    scope: Scope
    def __init__(self, subject: _Optional[str] = ..., public_key: _Optional[str] = ..., description: _Optional[str] = ..., scope: _Optional[_Union[Scope, _Mapping]] = ...) -> None: ...

class ListServiceKeysRequest(_message.Message):
    __slots__ = ("include_revoked",)
    INCLUDE_REVOKED_FIELD_NUMBER: _ClassVar[int]
    include_revoked: bool
    def __init__(self, include_revoked: _Optional[bool] = ...) -> None: ...

class ListServiceKeysResponse(_message.Message):
    __slots__ = ("keys",)
    KEYS_FIELD_NUMBER: _ClassVar[int]
    keys: _containers.RepeatedCompositeFieldContainer[ServiceKey]
    def __init__(self, keys: _Optional[_Iterable[_Union[ServiceKey, _Mapping]]] = ...) -> None: ...

class RevokeServiceKeyRequest(_message.Message):
    __slots__ = ("key_id",)
    KEY_ID_FIELD_NUMBER: _ClassVar[int]
    key_id: str
    def __init__(self, key_id: _Optional[str] = ...) -> None: ...

class KeyProof(_message.Message):
    __slots__ = ("public_key", "issued_at_ms", "nonce", "signature")
    PUBLIC_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_AT_MS_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    SIGNATURE_FIELD_NUMBER: _ClassVar[int]
    public_key: str
    issued_at_ms: int
    nonce: str
    signature: str
    def __init__(self, public_key: _Optional[str] = ..., issued_at_ms: _Optional[int] = ..., nonce: _Optional[str] = ..., signature: _Optional[str] = ...) -> None: ...
