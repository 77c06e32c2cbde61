"""AdminService: credentials, service keys and roles."""

from edge.access import roles, scoped_tokens, service_keys
from edge.access.permissions import Scope
from edge.common.agwp import agwp_pb2 as pb
from edge.common.agwp.json_mapping import to_json
from edge.repos.context import Context, operation
from storage.credentials import Credential
from storage.roles import Binding
from storage.service_keys import ServiceKey

MOST_CREDENTIALS = 1000
MOST_BINDINGS = 5000


@operation("Admin.MintCredential")
async def mint_credential(
    ctx: Context, sent: pb.MintCredentialRequest
) -> pb.MintCredentialResponse:
    scope = Scope.of(**to_json(sent.scope))
    credential, token = await ctx.access.act(
        ctx.principal,
        lambda act: scoped_tokens.mint(act, sent.subject, sent.description, scope, sent.ttl_secs),
    )
    return pb.MintCredentialResponse(credential=_credential(credential), token=token)


@operation("Admin.ListCredentials")
async def list_credentials(
    ctx: Context, sent: pb.ListCredentialsRequest
) -> pb.ListCredentialsResponse:
    now = ctx.repos.clock()
    found = await ctx.read(
        lambda db: scoped_tokens.listed(
            db, ctx.principal, sent.subject, sent.include_revoked, now, MOST_CREDENTIALS + 1
        )
    )
    return pb.ListCredentialsResponse(
        credentials=map(_credential, found[:MOST_CREDENTIALS]),
        truncated=len(found) > MOST_CREDENTIALS,
    )


@operation("Admin.RevokeCredential")
async def revoke_credential(
    ctx: Context, sent: pb.RevokeCredentialRequest
) -> pb.RevokeCredentialResponse:
    revoked = await ctx.access.act(
        ctx.principal, lambda act: scoped_tokens.revoke(act, sent.credential_id)
    )
    return pb.RevokeCredentialResponse(revoked=revoked)


@operation("Admin.EnrolServiceKey")
async def enrol_key(ctx: Context, sent: pb.EnrolServiceKeyRequest) -> pb.ServiceKey:
    terms = sent.subject, sent.public_key, sent.description, Scope.of(**to_json(sent.scope))
    return _key(await ctx.access.act(ctx.principal, lambda act: service_keys.enrol(act, *terms)))


@operation("Admin.ListServiceKeys")
async def list_keys(ctx: Context, sent: pb.ListServiceKeysRequest) -> pb.ListServiceKeysResponse:
    found = await ctx.read(lambda db: service_keys.listed(db, ctx.principal, sent.include_revoked))
    return pb.ListServiceKeysResponse(keys=map(_key, found))


@operation("Admin.RevokeServiceKey")
async def revoke_key(ctx: Context, sent: pb.RevokeServiceKeyRequest) -> pb.ServiceKey:
    return _key(
        await ctx.access.act(ctx.principal, lambda act: service_keys.revoke(act, sent.key_id))
    )


@operation("Admin.ExchangeServiceKey")
async def exchange_key(ctx: Context, proof: pb.KeyProof) -> pb.MintCredentialResponse:
    # Checked before the write, so that a stranger cannot keep the writer busy.
    service_keys.check_proof(ctx.db, proof, ctx.repos.clock())
    credential, token = await ctx.access.act(
        ctx.principal, lambda act: service_keys.exchange(act, proof)
    )
    return pb.MintCredentialResponse(credential=_credential(credential), token=token)


@operation("Admin.GrantRole")
async def grant_role(ctx: Context, sent: pb.RoleRequest) -> pb.RoleBinding:
    return _binding(
        await ctx.access.act(
            ctx.principal, lambda act: roles.grant(act, sent.subject, sent.repo, sent.role)
        )
    )


@operation("Admin.RevokeRole")
async def revoke_role(ctx: Context, sent: pb.RoleRequest) -> pb.Empty:
    await ctx.access.act(
        ctx.principal, lambda act: roles.revoke(act, sent.subject, sent.repo, sent.role)
    )
    return pb.Empty()


@operation("Admin.ListRoles")
async def list_roles(ctx: Context, sent: pb.ListRolesRequest) -> pb.ListRolesResponse:
    found = await ctx.read(
        lambda db: roles.visible_bindings(db, ctx.principal, sent.subject, sent.repo)
    )
    return pb.ListRolesResponse(
        bindings=map(_binding, found[:MOST_BINDINGS]), truncated=len(found) > MOST_BINDINGS
    )


def _credential(credential: Credential) -> pb.Credential:
    return pb.Credential(
        id=credential.id,
        subject=credential.subject,
        kind=credential.subject.partition(":")[0],
        description=credential.name,
        scope=pb.Scope(**Scope.from_json(credential.scope)._asdict()),
        created_at_ms=credential.created_ts,
        expires_at_ms=credential.expires_ts,
        revoked_at_ms=credential.revoked_ts,
        last_used_ms=credential.last_used_ts,
        created_by=credential.created_by,
    )


def _key(key: ServiceKey) -> pb.ServiceKey:
    fields = key._asdict()
    fields["scope"] = Scope.from_json(key.scope)._asdict()
    return pb.ServiceKey(**fields)


def _binding(binding: Binding) -> pb.RoleBinding:
    return pb.RoleBinding(
        subject=binding.subject,
        repo=binding.repo,
        role=binding.role,
        created_by=binding.created_by,
        created_at_ms=binding.created_ts,
    )
