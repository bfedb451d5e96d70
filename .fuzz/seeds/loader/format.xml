<root BTCPP_format="4" main_tree_to_execute="Main">
  <BehaviorTree ID="Main">
    <Sequence _post="n += 1" _onHalted="n = 0">
      <Script code="n := 1; q := '1;2'"/>
      <SetBlackboard output_key="m" value="{n}"/>
      <Parallel success_count="{n}" failure_count="-1">
        <SubTree ID="Part" k="{n}" l="2.5" _while="n &lt; 3"/>
        <LoopInt queue="{q}" value="{v}" if_empty="RUNNING"><Delay delay_msec="10"><Go/></Delay></LoopInt>
        <WaitValueUpdate entry="v"><WasEntryUpdated entry="n"/></WaitValueUpdate>
        <WhileDoElse><Sleep msec="10"/><Sleep msec="90"/><UnsetBlackboard key="m"/></WhileDoElse>
      </Parallel>
    </Sequence>
  </BehaviorTree>
  <BehaviorTree ID="Part">
    <TryCatch catch_on_halt="true">
      <SequenceWithMemory>
        <RunOnce then_skip="false"><Precondition if="l > @n" else="SKIPPED"><Go/></Precondition></RunOnce>
        <ReactiveFallback>
          <ScriptCondition code="k == 2" _skipIf="l == 0"/>
          <Switch2 variable="{k}" case_1="1" case_2="b">
            <Timeout msec="40"><Repeat num_cycles="-1"><Go/></Repeat></Timeout><AlwaysFailure/><Go/>
          </Switch2>
        </ReactiveFallback>
      </SequenceWithMemory>
      <Sleep msec="{k}"/>
    </TryCatch>
  </BehaviorTree>
  <TreeNodesModel><SubTree ID="Part"><input_port name="d" default="1"/></SubTree></TreeNodesModel>
</root>
