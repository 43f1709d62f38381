"""The command: parsing and printing only. Heavy imports wait inside the commands, so help is instant."""
