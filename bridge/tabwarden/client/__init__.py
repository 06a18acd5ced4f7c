"""Clients of a running bridge: typed layers over one transport.

This file imports nothing, so that `tabwarden call` pays only for `transport`.
"""
