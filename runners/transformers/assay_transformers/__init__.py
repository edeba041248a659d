"""The reference runner. It shares no code with the native one, so that each is a check on the other."""
