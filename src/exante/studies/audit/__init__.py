"""What an audit finds beside its simulation."""
