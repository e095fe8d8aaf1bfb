# Runs one group's runner inside its idle pod, under busybox. The engine's half is runners/pod/running.py.
#
# stdin:  a line "<size of the archive> <exports, in base64>", the archive, then any line (or the end) to stop
# stdout: one message a line, the last being "end"
# stderr: what the runner prints, and then $last_line
#
# The archive's job.sh sets "$@" to the runner's command, and the variables that `_Attempt.run` lists.
box="/seal/start --library-path /seal/lib /seal/busybox"
results=/outcome-results work=/seal/work

read -r size exports || exit
# A runner outlives an exec that was cut off. This spares only the pod's first process and this shell.
kill -9 -1 2>/dev/null
$box rm -rf $work $results/* $results/.[!.]*
$box mkdir $work
$box head -c "$size" | $box tar -x -C $work || exit
. $work/job.sh
set -f

# in_image NAME: set $program to that program of the image. This shell would take a bare name for an applet.
in_image() {
  program=$1 IFS=:
  for place in $PATH; do
    case $1 in */*) break ;; esac
    [ -f "$place/$1" ] && [ -x "$place/$1" ] && program=$place/$1 && break
  done
  unset IFS
  [ "$program" != "$1" ]
}

# answering SECONDS ADDRESS...: set $answered to those that accept a connection in that time.
answering() {
  seconds=$1 answered=
  shift
  $box mkfifo $work/answers.$seconds
  exec 5<>$work/answers.$seconds
  for address; do
    { $box nc "${address%:*}" "${address##*:}" -e $box true && echo "$address" || echo; } </dev/null >&5 2>/dev/null &
  done
  for _; do
    read -r -t "$seconds" address <&5 || break
    answered="$answered $address"
  done
}

[ -z "$routes" ] || . $work/localhost/start.sh

if [ "$stand_in" ]; then
  $box nc -ll -p "$stand_in" -e $box sh $work/answer.sh </dev/null >/dev/null 2>&1 &
fi

# For up to a second after a pod is ready, its Service may still lead to the last one, or to none.
for address in $addresses; do
  streak=0 misses=0
  while [ $streak -lt 8 ] && [ $misses -lt 30 ]; do
    if $box timeout 1 $box nc "${address%:*}" "${address##*:}" -e $box true </dev/null >/dev/null 2>&1; then
      streak=$((streak + 1))
    else
      [ $? -gt 1 ] && misses=$((misses + 9))
      streak=0 misses=$((misses + 1))
      $box usleep 100000
    fi
  done
done

# Tell of each `passed` that is new; given "again", of each that changed.
look() {
  index=0 news=
  for name in $names; do
    index=$((index + 1))
    eval "before=\$said$index"
    [ -z "$before" ] || [ "$1" ] || continue
    said=
    [ -f "$results/$name/passed" ] && read -r -d '' -n 64 said <"$results/$name/passed"
    [ "$said" != "$before" ] || continue
    eval "said$index=\$said"
    reason=
    [ -f "$results/$name/reason.txt" ] && read -r -n 4000 reason <"$results/$name/reason.txt"
    printf 'reason %s %s\n' "$name" "$reason"
    say said "$name" $said
    news="$news $name/passed"
  done
  [ -z "$news" ] || { (cd $results && $box stat -c 'written %n %y' -- $news 2>/dev/null); echo looked; }
}
say() { printf '%s ' "$@"; echo; }

$box mkfifo $work/bell
exec 3<>$work/bell 4<&0
$box stat -c 'began %y' $work/bell
(
  read -r _ <&4
  : >$work/stop
  echo >&3
) >/dev/null 2>&1 &
(
  (
    in_image "$1"
    shift
    set -- "$program" "$@"
    cd "${directory:-.}" || exit
    eval "$(echo "$exports" | $box base64 -d)"
    exec "$@"
  ) </dev/null >&2 3>&- 4<&- 5>&- 6>&-
  echo $? >$work/exit
  echo >&3
) >/dev/null &

# busybox has no portable way to wait for a file, so this looks a hundred times a second.
until [ -e $results/done ] || [ -s $work/exit ] || [ -e $work/stop ]; do
  read -r -t 0.01 _ <&3
  look
done
[ -s $work/exit ] && read -r code <$work/exit && echo "exited $code"
if [ -e $work/stop ]; then
  # A runner that is told first can still say where it hung.
  kill -TERM -1 2>/dev/null
  $box usleep 300000
fi
kill -9 -1 2>/dev/null
look again
[ -e $results/done ] && echo done
[ -s $work/visits ] && echo visited
$box tar -c -C $results . 2>/dev/null | $box base64 -w 60000 | $box sed 's/^/data /'
[ -z "$servers" ] || { answering 0.2 $servers; echo "answered $answered"; }
echo end
# The first may follow a line that is too long to keep.
printf '%s\n' "$last_line" "$last_line" >&2
# kubectl can drop the end of what a command prints if the command ends first.
read -r -t 60 _ <&4
