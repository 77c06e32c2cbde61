"""ProtocolService: what the server speaks, and who it takes the caller for."""

from importlib.metadata import version

from edge.common.agwp import agwp_pb2 as pb
from edge.core.clock import NEVER
from edge.core.errors import Code, Refusal
from edge.repos import limits
from edge.repos.context import Context, operation

PROTOCOL = "agwp.v1"
_SERVER_VERSION = version("signalbox-edge")
_FEATURES = (
    "events.replay",
    "workspaces.virtual",
    "execution.jobs",
    "objects.chunked",
    "auth.scoped_credentials",
    "auth.run_credentials",
    "auth.delegation",
    "agents.operate",
)
_LIMITS = pb.Limits(
    max_object_bytes=limits.MAX_OBJECT_BYTES,
    max_request_bytes=limits.MAX_REQUEST_BYTES,
    max_batch=limits.MAX_BATCH,
    max_page_size=limits.MAX_PAGE,
    max_changeset_ops=limits.MAX_CHANGESET_OPS,
    max_changesets_per_publication=limits.MAX_PUBLISHED_AT_ONCE,
)


@operation("Protocol.Negotiate")
async def negotiate(ctx: Context, request: pb.NegotiateRequest) -> pb.Capabilities:
    if request.supported_versions and PROTOCOL not in request.supported_versions:
        raise Refusal(Code.failed_precondition, f"This server speaks only {PROTOCOL}.")
    has_oidc = ctx.access.oidc is not None
    features = [*_FEATURES, *["auth.oidc"] * has_oidc]
    return pb.Capabilities(
        protocol_version=PROTOCOL,
        server_version=_SERVER_VERSION,
        features=[name for name in features if not request.features or name in request.features],
        limits=_LIMITS,
        auth_methods=["bearer", *["oidc"] * has_oidc],
    )


@operation("Protocol.Whoami")
async def whoami(ctx: Context, _request: pb.Empty) -> pb.Principal:
    caller = ctx.principal
    is_stored = caller.kind not in ("oidc", "bootstrap")
    return pb.Principal(
        identity=caller.actor,
        kind=caller.identity.partition(":")[0],
        method="token" if is_stored else caller.kind,
        credential_id=caller.credential if is_stored else "",
        expires_at_ms=0 if caller.valid_until == NEVER else caller.valid_until,
        roles=sorted({f"{grant.repo}:{grant.role}" for grant in caller.authority.grants}),
        scope=pb.Scope(**caller.authority.scope._asdict()),
    )
