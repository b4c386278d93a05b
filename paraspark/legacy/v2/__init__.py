"""Feature version 2: one spelling, rules for exact facts, and the judge as evidence."""
