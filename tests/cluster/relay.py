"""A slow front with a login, on port 5001, for the server on port 5000. Arguments: SECONDS USER:PASSWORD."""

import asyncio
import sys
from urllib.parse import unquote

from aiohttp import BasicAuth, ClientSession, web

SECONDS, LOGIN = float(sys.argv[1]), BasicAuth(*map(unquote, sys.argv[2].split(":"))).encode()


async def relay(request):
    if request.headers.get("Authorization") != LOGIN:
        return web.Response(status=401)
    await asyncio.sleep(SECONDS)
    target, body = f"http://127.0.0.1:5000{request.path_qs}", await request.read()
    headers = {"Content-Type": request.content_type}
    async with ClientSession() as session, session.request(request.method, target, data=body, headers=headers) as reply:
        return web.Response(status=reply.status, body=await reply.read(), content_type=reply.content_type)


application = web.Application(client_max_size=2**30)
application.router.add_route("*", "/{path:.*}", relay)
web.run_app(application, port=5001)
