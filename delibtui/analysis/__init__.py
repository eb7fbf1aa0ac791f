"""From stored episodes to statistics, tables and exports."""
