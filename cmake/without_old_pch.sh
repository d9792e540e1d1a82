# Runs a compiler's command line, after removing the precompiled header that it is to write.
for word; do
  case $previous:$word in -o:*.gch) rm -f "$word" ;; esac
  previous=$word
done
exec "$@"
