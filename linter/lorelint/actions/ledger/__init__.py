"""An agent's ledger."""
