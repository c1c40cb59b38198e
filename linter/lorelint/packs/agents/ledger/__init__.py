"""An agent's ledger of lessons."""
