"""Simulated projects to try Coneloop on."""

from backend.demo.projects import build_demo

__all__ = ["build_demo"]
