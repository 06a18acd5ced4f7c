"""Runs a flow again, with each step through the gate, and checks that it does what it did."""
