"""Which of it, this and that refer to an event, and to which (Kong and Zhou 2012)."""
