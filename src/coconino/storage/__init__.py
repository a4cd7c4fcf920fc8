"""Files on disks, object stores and web servers: listing, reading, versions and committing."""
