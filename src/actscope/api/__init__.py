"""What `import actscope` offers. The commands are a thin skin over this."""
