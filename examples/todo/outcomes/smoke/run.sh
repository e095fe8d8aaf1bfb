# A whole custom runner: an outcome passes when its check.sh exits 0.
while [ "$1" != -- ]; do shift; done
shift
for outcome; do
  results=/outcome-results/$outcome
  mkdir -p "$results"
  if sh -ex "/suite/$outcome/check.sh" >"$results/log.txt" 2>&1; then passed=1; else passed=0; fi
  echo $passed >"$results/passed"
done
touch /outcome-results/done
