"""The JSON API, and the page that describes it."""

from peerwell.web.api import reference, routes

routers = [routes.router, reference.router]
