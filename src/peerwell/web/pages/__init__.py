"""The pages on which staff read the community."""

from fastapi import APIRouter

routers: list[APIRouter] = []
