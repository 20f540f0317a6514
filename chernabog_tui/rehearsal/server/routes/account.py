"""Routes for a token's user and its rate limit."""

from chernabog_tui.rehearsal.server.refusal import forbidden
from chernabog_tui.rehearsal.server.routes.call import ApiCall, Routes
from chernabog_tui.rehearsal.server.shapes.values import Json, timestamp, user

route = Routes(prefix="")


@route("GET", "/user")
def get_user(call: ApiCall) -> Json:
    if call.user.is_bot:
        raise forbidden(app=True)
    return {
        **user(call.site, call.user),
        **dict.fromkeys(("name", "email", "bio", "blog", "company", "hireable", "location")),
        **dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0),
        **dict.fromkeys(("created_at", "updated_at"), timestamp(call.site.created_at)),
    }


@route("GET", "/rate_limit", free=True)
def get_rate_limit(call: ApiCall) -> Json:
    core = call.rate_limit("core").figures()
    search = core | {"limit": 30, "remaining": 30, "used": 0}
    graphql = call.rate_limit("graphql").figures()
    return {"resources": {"core": core, "graphql": graphql, "search": search}, "rate": core}
