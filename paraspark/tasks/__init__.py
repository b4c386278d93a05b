"""What each job decides: tables in, tables out, on either engine."""
