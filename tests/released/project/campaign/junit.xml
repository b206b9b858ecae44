<?xml version="1.0" encoding="utf-8"?>
<testsuites name="sweep" tests="2" failures="0" errors="0">
 <testsuite name="sweep" skipped="0" tests="2" failures="0" errors="0">
  <testcase classname="sweep" name="sweep [sample 1]" time="0.0301"/>
  <testcase classname="sweep" name="sweep [sample 2]" time="0.0292"/>
 </testsuite>
</testsuites>
