<root BTCPP_format="4">
  <BehaviorTree ID="Main">
    <Forever><TryJoin stop_within_msec="10">
      <Script code="a := 0" _onSuccess="a = 0" _skipIf="0"/>
      <RandomSelector weights="1;2">
        <Guard if="a" stops="both_and_restart"><Cooldown msec="20"><Go/></Cooldown></Guard>
        <Utility scores="a, 2" margin="1" every_msec="10"><WaitUntil if="a"/><Chance probability="0.5"><Go/></Chance></Utility>
      </RandomSelector>
      <Finally><WaitUntilStopped/><Service><RandomSleep msec="9" jitter_msec="5"/><Go/></Service></Finally>
    </TryJoin></Forever>
  </BehaviorTree>
</root>
