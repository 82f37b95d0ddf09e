<?xml version="1.0" encoding="utf-8"?>
<!-- No managed launcher: its runtime would change the signals that a recorded command inherits. -->
<DotNetCliTool Version="2">
  <Commands>
    <Command Name="corscope" EntryPoint="corscope" Runner="executable" />
  </Commands>
</DotNetCliTool>
