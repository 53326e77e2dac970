<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="schedbench gate" tests="10" failures="4" errors="1" skipped="3">
    <testcase classname="gate" name="measurement">
      <failure message="FAIL: a measurement failed, 2 regressed, 1 vanished, 1 inconclusive, 1 improved, 1 unchanged; 3 not judged">new 2.txt:9: FAIL&#xA;</failure>
    </testcase>
    <testcase classname="Parse" name="Parse allocs/op">
      <failure message="regressed: base 0, head 1, change from 0, p 0.000, n 10, detects any"></failure>
      <system-out>base 0, head 1, change from 0, p 0.000, n 10, detects any</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/arm=wasm ns/op">
      <failure message="regressed: base 1.988×, head 2.729×, change +37.29%, p 0.000, n 10, detects 5%">by itself, drift included, the arm&#39;s ns/op changed by -4.11% and native&#39;s by -30.06%</failure>
      <system-out>base 1.988×, head 2.729×, change +37.29%, p 0.000, n 10, detects 5%</system-out>
    </testcase>
    <testcase classname="Old" name="Old ns/op">
      <failure message="vanished: base 3.009ns, head -, change -, p -, n 10, detects -">the head lacks it; measure it again, or allow that with removable: true in the policy</failure>
      <system-out>base 3.009ns, head -, change -, p -, n 10, detects -</system-out>
    </testcase>
    <testcase classname="Rare" name="Rare ns/op">
      <error message="inconclusive: base 5.000ns, head 5.000ns, change +0.00%, p 1.000, n 1, detects none">too few samples to show any change; take at least 5 a side (--rounds, or go test -count)</error>
      <system-out>base 5.000ns, head 5.000ns, change +0.00%, p 1.000, n 1, detects none</system-out>
    </testcase>
    <testcase classname="Sort" name="Sort ns/op">
      <system-out>base 1.996ms, head 995.3µs, change -50.14%, p 0.000, n 10, detects 5%</system-out>
    </testcase>
    <testcase classname="Parse" name="Parse B/op">
      <system-out>base 4.000Ki, head 4.000Ki, change +0.00%, p 1.000, n 10, detects 5%</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/arm=native ns/op">
      <skipped message="not judged: improved: base 9.993µs, head 6.989µs, change -30.06%, p 0.000, n 10, detects 5%"></skipped>
      <system-out>base 9.993µs, head 6.989µs, change -30.06%, p 0.000, n 10, detects 5%</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/point=Score ns/op">
      <skipped message="not judged: unchanged: base 6.979ns, head 6.979ns, change +0.00%, p 1.000, n 10, detects 5%"></skipped>
      <system-out>base 6.979ns, head 6.979ns, change +0.00%, p 1.000, n 10, detects 5%</system-out>
    </testcase>
    <testcase classname="New" name="New ns/op">
      <skipped message="not judged: added: base -, head 3.009ns, change -, p -, n 10, detects -"></skipped>
      <system-out>base -, head 3.009ns, change -, p -, n 10, detects -</system-out>
    </testcase>
    <system-err>old.txt:3: mended&#xA;</system-err>
  </testsuite>
</testsuites>
