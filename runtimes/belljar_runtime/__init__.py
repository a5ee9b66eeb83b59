"""What a worker does once it is confined: it becomes Python, Node or Bash. The wall believes none of it."""
