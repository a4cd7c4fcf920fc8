"""From a resolved query to a Plan: apply the rules, cut out the spatial joins, and narrow the scans."""
