"""The engines that run a plan. `execution.protocol` says what the executor needs of one."""
