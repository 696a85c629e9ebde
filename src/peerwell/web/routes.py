"""Every route of the site."""

from peerwell.web import health
from peerwell.web.accounts import own, sign_in, staff
from peerwell.web.acting import opt_out
from peerwell.web.acting import routes as acting
from peerwell.web.alerts import routes as alerts
from peerwell.web.alerts import urgent
from peerwell.web.answers import routes as answers
from peerwell.web.api import reference
from peerwell.web.api import routes as api
from peerwell.web.browse import members, threads
from peerwell.web.connect import routes as connect
from peerwell.web.data import routes as data
from peerwell.web.forums import discourse
from peerwell.web.glossary import routes as glossary
from peerwell.web.importing import routes as importing
from peerwell.web.labelling import managing
from peerwell.web.labelling import routes as labelling
from peerwell.web.library import routes as library
from peerwell.web.members import page as member_page
from peerwell.web.members import sign_in as member_sign_in
from peerwell.web.members import staff as member_setup
from peerwell.web.mentions import routes as mentions
from peerwell.web.reporting import routes as reporting
from peerwell.web.research import topics
from peerwell.web.review import routes as review
from peerwell.web.rights import downloads
from peerwell.web.rights import routes as rights
from peerwell.web.screens import routes as screens
from peerwell.web.search import routes as search
from peerwell.web.settings import routes as settings
from peerwell.web.start import routes as start
from peerwell.web.suggestions import feedback, proof
from peerwell.web.themes import routes as themes
from peerwell.web.today import routes as today
from peerwell.web.vitality import groups, overview
from peerwell.web.vitality import routes as vitality

_DAILY = (today, start, review, overview, search, threads, answers, members, groups)
_UPKEEP = (reporting, connect, settings, downloads)
_INSIGHT = (themes, vitality, library, glossary, feedback, proof)
_RESEARCH = (labelling, managing, topics, mentions)
_SITE = (rights, health, sign_in, own, staff, data, screens, discourse, acting, reference)
_MEMBERS = (member_sign_in, member_page, member_setup, opt_out)
_IMPORTS = (importing,)
_ALERTS = (alerts, urgent)

_PAGES = (*_DAILY, *_INSIGHT, *_RESEARCH, *_SITE, *_IMPORTS, *_UPKEEP, *_ALERTS, *_MEMBERS)
routers = [module.router for module in (api, *_PAGES)]  # they are tried in turn, the busiest first
