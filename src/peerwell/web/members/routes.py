"""Every route of the members' side."""

from peerwell.web.members import page, sign_in, staff

member_routers = [sign_in.router, page.router, staff.router]
