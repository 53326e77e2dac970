<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="schedbench gate" tests="10" failures="4" errors="1" skipped="3">
    <testcase classname="gate" name="measurement">
      <failure message="FAIL: a measurement failed, 2 regressed, 1 vanished, 1 inconclusive, 1 improved, 1 unchanged; 3 not judged">new 2.txt:9: FAIL&#xA;</failure>
    </testcase>
    <testcase classname="Parse" name="Parse allocs/op">
      <failure message="regressed: base 0, head 1, change from 0, p &lt;0.001, n 10, detects any"></failure>
      <system-out>base 0, head 1, change from 0, p &lt;0.001, n 10, detects any</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/arm=wasm ns/op">
      <failure message="regressed: base 1.99×, head 2.73×, change +37.3%, p &lt;0.001, n 10, detects 5.0%">by itself, drift included, the arm&#39;s ns/op changed by −4.1% and native&#39;s by −30.1%</failure>
      <system-out>base 1.99×, head 2.73×, change +37.3%, p &lt;0.001, n 10, detects 5.0%</system-out>
    </testcase>
    <testcase classname="Old" name="Old ns/op">
      <failure message="vanished: base 3.01 ns, head –, change –, p –, n 10, detects –">the head lacks it; measure it again, or allow that with removable: true in the policy</failure>
      <system-out>base 3.01 ns, head –, change –, p –, n 10, detects –</system-out>
    </testcase>
    <testcase classname="Rare" name="Rare ns/op">
      <error message="inconclusive: base 5.00 ns, head 5.00 ns, change 0.0%, p 1.000, n 1, detects none">too few samples to show any change; take at least 5 a side (--rounds, or go test -count)</error>
      <system-out>base 5.00 ns, head 5.00 ns, change 0.0%, p 1.000, n 1, detects none</system-out>
    </testcase>
    <testcase classname="Sort" name="Sort ns/op">
      <system-out>base 2.00 ms, head 995 µs, change −50.1%, p &lt;0.001, n 10, detects 5.0%</system-out>
    </testcase>
    <testcase classname="Parse" name="Parse B/op">
      <system-out>base 4.10 kB, head 4.10 kB, change 0.0%, p 1.000, n 10, detects 5.0%</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/arm=native ns/op">
      <skipped message="not judged: improved: base 9.99 µs, head 6.99 µs, change −30.1%, p &lt;0.001, n 10, detects 5.0%"></skipped>
      <system-out>base 9.99 µs, head 6.99 µs, change −30.1%, p &lt;0.001, n 10, detects 5.0%</system-out>
    </testcase>
    <testcase classname="Cycle" name="Cycle/plugin=P/workload=w/nodes=1/point=Score ns/op">
      <skipped message="not judged: unchanged: base 6.98 ns, head 6.98 ns, change 0.0%, p 1.000, n 10, detects 5.0%"></skipped>
      <system-out>base 6.98 ns, head 6.98 ns, change 0.0%, p 1.000, n 10, detects 5.0%</system-out>
    </testcase>
    <testcase classname="New" name="New ns/op">
      <skipped message="not judged: added: base –, head 3.01 ns, change –, p –, n 10, detects –"></skipped>
      <system-out>base –, head 3.01 ns, change –, p –, n 10, detects –</system-out>
    </testcase>
    <system-out>FAIL: a measurement failed, 2 regressed, 1 vanished, 1 inconclusive, 1 improved, 1 unchanged; 3 not judged. Worst: Parse allocs/op, from 0 to 1</system-out>
    <system-err>old.txt:3: mended&#xA;</system-err>
  </testsuite>
</testsuites>
