"""The engines that run a plan. `protocol` says what the executor needs of one."""
